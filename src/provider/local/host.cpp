#include "provider/local/host.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/log.h"
#include "provider/local/helpers.h"
#include "provider/local/host_instances.h"
#include "provider/local/paths.h"
#include "provider/local/stage.h"
#include "sandbox/namespaces.h"

namespace neap::provider::local {
namespace {

// Two locks on one file stand in for a file with a process id, which could be stale or missing.
// The first is taken before the host process exists and inherited by it: "it runs, or is about to".
// The second is its own, so the kernel tells who holds it.
constexpr flock alive_lock{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 0, .l_len = 1};
constexpr flock owner_lock{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 1, .l_len = 1};

enum Inherited { listener_fd = 3, lock_fd, log_fd };

std::optional<pid_t> holder_of(flock lock, const Fd& file) {
  if (fcntl(file.get(), F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return std::nullopt;
  return lock.l_pid;
}

Result<> prepare(Supplies supplies) {
  NEAP_TRY(own_host_lock(lock_fd));
  NEAP_TRY(sandbox::make_mounts_private());
  NEAP_TRY(sandbox::mount_new("proc", "/proc", MS_NOSUID | MS_NODEV | MS_NOEXEC));
  NEAP_TRY(sandbox::make_bridge());
  NEAP_TRY(make_stage());
  return put_on_stage(supplies);
}

// Adds those of `systems` that are not `present`.
Result<> open_images(Supplies& supplies, const std::vector<System>& systems, const std::vector<System>& present,
                     bool privileged) {
  for (const auto& system : systems) {
    if (std::ranges::count(present, system) == 0)
      supplies.images.emplace(system, NEAP_TRY(sandbox::ImageSource::open(system.image, privileged)));
  }
  return {};
}

struct HostProcess {
  pid_t id = 0;
  Fd handle;
  Fd directory;  // the cluster's folder, as it sees that
};

Result<HostProcess> find_host() {
  const Fd lock = NEAP_TRY(open_file(folder::host_lock, O_RDWR));
  if (const auto owner = holder_of(owner_lock, lock); owner && *owner > 0) {
    HostProcess host{.id = *owner};
    host.handle = NEAP_TRY(sandbox::open_pidfd(*owner));
    host.directory = NEAP_TRY(open_file(fmt::format("/proc/{}/cwd", *owner), O_PATH | O_DIRECTORY));
    // Asked again, because the id might have passed to another process meanwhile.
    if (holder_of(owner_lock, lock) == owner) return host;
  }
  return fail("not_running", "the cluster's host process cannot be reached from here",
              "run neap up again, on the machine and in the container where the cluster was started");
}

bool folder_is_gone() {
  struct stat info{};
  return fstat(lock_fd, &info) == 0 && info.st_nlink == 0;
}

int serve() {
  dup2(log_fd, STDOUT_FILENO);
  dup2(log_fd, STDERR_FILENO);
  raise_file_limit(8192);  // one console for each instance
  HostInstances instances;
  const Fd listener(listener_fd);
  // Someone who deletes NEAP_HOME could no longer stop the cluster, so then it stops itself.
  while (!folder_is_gone()) {
    if (!wait_readable(listener.get(), 1s)) {
      instances.reap();
    } else if (const auto answered =
                   answer_one(listener, [&](const auto& request) { return instances.answer(request); });
               !answered) {
      log("{}", answered.error().cause);
    }
  }
  return 0;
}

}  // namespace

Result<Fd> take_host_lock(const Path& folder) {
  NEAP_TRY(make_directory(folder / folder::stage));
  Fd lock = NEAP_TRY(open_file(folder / folder::host_lock, O_RDWR | O_CREAT));
  NEAP_TRY(checked(fcntl(lock.get(), F_OFD_SETLK, &alive_lock), fmt::format("lock {}", folder)));
  return lock;
}

Result<> own_host_lock(int lock) { return checked(fcntl(lock, F_SETLK, &owner_lock), "lock the host's folder"); }

Result<> start_host(const Path& cluster, const HostConfig& config) {
  const Fd lock = NEAP_TRY(take_host_lock(cluster));
  NEAP_TRY(write_atomically(cluster / folder::host_config, encode(config)));
  NEAP_TRY(remove_tree(cluster / folder::host_socket));
  const Fd listener = NEAP_TRY(listen_at(cluster / folder::host_socket));
  const Fd log = NEAP_TRY(open_file(cluster / folder::host_log, O_WRONLY | O_CREAT | O_APPEND));
  // The folder is an argument only so that `ps` tells clusters apart.
  return call_helper({"local-host", cluster}, cluster, {listener.get(), lock.get(), log.get()});
}

// The configuration goes last: what it names is on the stage.
Result<> update_host(const Path& cluster, const HostConfig& config) {
  NEAP_TRY(call_helper({"local-supply", encode(config)}, cluster));
  return write_atomically(cluster / folder::host_config, encode(config));
}

bool host_is_running(const Path& cluster) {
  const auto lock = open_file(cluster / folder::host_lock, O_RDWR);
  return lock && holder_of(alive_lock, *lock);
}

Result<> stop_host(const Path& cluster) {
  if (!path_exists(cluster / folder::host_lock)) return {};
  const Fd lock = NEAP_TRY(open_file(cluster / folder::host_lock, O_RDWR));
  Result<> outcome;
  const auto stopped = [&] {
    const auto owner = holder_of(owner_lock, lock);
    if (!owner || *owner <= 0) return !holder_of(alive_lock, lock);
    const auto process = sandbox::open_pidfd(*owner);
    // Asked again, because the id might have passed to another process meanwhile.
    if (process && holder_of(owner_lock, lock) == owner) outcome = sandbox::kill_and_wait(*process);
    return !outcome;
  };
  if (wait_until(stopped, Deadline(60s))) return outcome;
  return fail("timeout", fmt::format("the host process of {} cannot be reached from here", cluster),
              "run neap on the machine, and in the container, where the cluster was started");
}

Result<> become_host() {
  for (const int inherited : {listener_fd, lock_fd, log_fd}) fcntl(inherited, F_SETFD, FD_CLOEXEC);
  const HostConfig config = NEAP_TRY(decode<HostConfig>(NEAP_TRY(read_file(folder::host_config))));
  // A copy, so that rebuilding or removing neap does not disturb a running cluster.
  Supplies supplies{.storage = config.storage};
  supplies.program = NEAP_TRY(read_program(config.program));
  const sandbox::IdMap ids = sandbox::choose_id_map(sandbox::read_host_ids());
  NEAP_TRY(open_images(supplies, config.systems(), {}, ids.mode == sandbox::IdMode::shifted));
  return sandbox::run_isolated({.ids = ids,
                                .namespaces = CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWUTS | CLONE_NEWIPC,
                                .when_mapped =
                                    [&](pid_t child) {
                                      for (const auto& [system, image] : supplies.images) image.map_owners(child);
                                    },
                                .prepare = [&] { return prepare(std::move(supplies)); },
                                .serve = serve});
}

// It asks nothing of the host process itself, so it works on one of an older neap too.
Result<> supply_host(const HostConfig& config) {
  const HostConfig before = NEAP_TRY(decode<HostConfig>(NEAP_TRY(read_file(folder::host_config))));
  const HostProcess host = NEAP_TRY(find_host());
  Supplies supplies;
  if (config.adapts) supplies.storage = config.storage;
  if (config.program != before.program) supplies.program = NEAP_TRY(read_program(config.program));
  // The images are held by mounts that are made here, as the host process sees no disk that was mounted after its
  // start.
  const bool shifted = sandbox::choose_id_map(sandbox::read_host_ids()).mode == sandbox::IdMode::shifted;
  if (!shifted) {
    NEAP_TRY(sandbox::join_namespaces(host.handle.get(), CLONE_NEWUSER));
    NEAP_TRY(checked(unshare(CLONE_NEWNS), "make a mount namespace"));
    NEAP_TRY(sandbox::make_mounts_private());
  }
  NEAP_TRY(open_images(supplies, config.systems(), before.systems(), true));
  if (shifted) {
    for (const auto& [system, image] : supplies.images) image.map_owners(host.id);
  }
  NEAP_TRY(sandbox::join_namespaces(host.handle.get(), (shifted ? CLONE_NEWUSER : 0) | CLONE_NEWNS | CLONE_NEWPID));
  NEAP_TRY(checked(fchdir(host.directory.get()), "enter the cluster's folder"));
  return sandbox::run_in_child([&] { return put_on_stage(supplies); });
}

}  // namespace neap::provider::local
