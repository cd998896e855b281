#include <sched.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#include "cgroups.h"
#include "channel.h"
#include "roles.h"
#include "sandbox/mounts.h"
#include "sandbox/namespaces.h"
#include "sandbox/network.h"

namespace neap::fakecloud {
namespace {

Result<> prepare() {
  NEAP_TRY(sandbox::make_mounts_private());
  NEAP_TRY(sandbox::mount_new("proc", "/proc", MS_NOSUID | MS_NODEV | MS_NOEXEC));
  NEAP_TRY(sandbox::mount_new("tmpfs", stage, 0, "mode=755"));
  NEAP_TRY(sandbox::mount_new("devpts", stage / "consoles", 0, "newinstance,ptmxmode=0600"));
  NEAP_TRY(make_directory(stage / "volumes"));
  return sandbox::make_bridge();
}

Result<> change_stage(Words words) {
  if (is_request(words, "remove", 1)) return remove_tree(stage / words[1]);
  if (!is_request(words, "write", 2) && !is_request(words, "link", 2)) return unknown_request();
  const Path path = stage / words[1];
  NEAP_TRY(make_directory(path.parent_path()));
  if (words[0] == "link") return make_symlink(words[2], path);
  return write_atomically(path, words[2], {.mode = words[2].starts_with("#!") ? 0755U : 0644U});
}

Result<Reply> answer(Words words) {
  Reply reply;
  if (is_request(words, "socket", 0)) {
    reply.descriptors.emplace_back(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    NEAP_TRY(checked(reply.descriptors[0].get(), "make a socket"));
  } else {
    NEAP_TRY(change_stage(words));
  }
  return reply;
}

}  // namespace

Result<> run_host() {
  if (geteuid() != 0) return fail("sandbox", "the machines need root, to give systemd a cgroup");
  const sandbox::IdMap ids = sandbox::choose_id_map(sandbox::read_host_ids());
  pid_t host = 0;
  NEAP_TRY(sandbox::run_isolated({.ids = ids,
                                  .namespaces = CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWUTS | CLONE_NEWIPC,
                                  .when_mapped = [&](pid_t child) { host = child; },
                                  .prepare = prepare,
                                  .serve = [] { return serve(answer); }}));
  // This process stays outside to remove the cgroup, the only trace that the kernel would keep.
  for (const int ending : {SIGHUP, SIGINT, SIGTERM}) signal(ending, SIG_IGN);
  const Path cgroup = NEAP_TRY(cgroup_of_cloud(host));
  const auto delegated = delegate_cgroup(cgroup, ids.root());
  delegated ? send_reply(Reply{.text = std::to_string(host)}) : send_reply(Failure(delegated.error()));
  close(STDIN_FILENO);
  wait_for(host);
  return remove_cgroup(cgroup);
}

}  // namespace neap::fakecloud
