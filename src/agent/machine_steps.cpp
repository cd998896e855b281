#include <sys/stat.h>
#include <unistd.h>

#include "agent/boot.h"
#include "agent/homes.h"
#include "agent/image_check.h"
#include "agent/local_home.h"
#include "agent/managed_block.h"
#include "agent/services.h"
#include "base/accounts.h"
#include "base/ports.h"
#include "slurm/commands.h"

namespace neap::agent {

Result<> check_image(Boot& boot) {
  const ImageSlurm found = NEAP_TRY(inspect_image());
  boot.slurm = found.installation;
  boot.slurm_version = found.version;
  boot.journal.amend([&](AgentState& state) { state.slurm = text_of(boot.slurm_version); });
  if (const auto head = slurm::parse_version(boot.assignment.head_slurm);
      head && !goes_with(*head, boot.slurm_version)) {
    return fail("boot_failed",
                fmt::format("the image has Slurm {}, which cannot talk to the head node's {}",
                            text_of(boot.slurm_version), text_of(*head)),
                "give the head node an image with the same Slurm, or with one of the next two releases");
  }
  NEAP_TRY(boot.environment.take_over(boot.config()));
  return boot.config().user_home_is_local ? move_home_to_local(boot) : Result<>{};
}

Result<> set_host_name(Boot& boot) {
  if (boot.config().keeps_cloud_host_names && boot.config().role == Role::compute) return {};
  const std::string name = boot.config().role == Role::head ? head_name(boot.config().scheduling) : boot.node.text();
  NEAP_TRY(checked(sethostname(name.data(), name.size()), "set the host name"));
  return write_atomically("/etc/hostname", name + "\n");
}

Result<> mount_storage(Boot& boot) {
  NEAP_TRY(boot.environment.mount_shared(boot.config()));
  const std::string& scratch = boot.config().machine.scratch;
  return scratch.empty() ? Result<>{} : make_directory(scratch, 01777);
}

Result<> set_up_user(Boot& boot) {
  const Account user = NEAP_TRY(find_account(boot.config().user));
  // Only the head writes what is shared.
  if (boot.config().role == Role::head) {
    NEAP_TRY(make_home(user, 0750));
    NEAP_TRY(make_cluster_key(user));
  }
  if (boot.config().user_home_is_local) NEAP_TRY(pass_on_user_key(boot, user));
  return follow_user_settings(boot);
}

Result<> follow_user_settings(Boot& boot) {
  if (!boot.config().user_has_sudo) {
    NEAP_TRY(remove_tree("/etc/sudoers.d/neap"));
  } else {
    NEAP_TRY(make_directory("/etc/sudoers.d", 0750));
    NEAP_TRY(write_atomically("/etc/sudoers.d/neap", fmt::format("{} ALL=(ALL) NOPASSWD:ALL\n", boot.config().user),
                              {.mode = 0440}));
  }
  // A node's name comes back on a new machine with a new host key.
  return keep_block(
      "/etc/ssh/ssh_config",
      fmt::format("Host {}\n  StrictHostKeyChecking no\n  UserKnownHostsFile /dev/null\n  LogLevel ERROR\n",
                  fmt::join(boot.assignment.node_patterns, " ")),
      Position::last);
}

Result<> start_sshd(Boot& boot) {
  if (!boot.assignment.host_keys.empty()) NEAP_TRY(boot.environment.install_host_keys(boot.assignment.host_keys));
  const auto server = NEAP_TRY(boot.environment.ssh_server());
  if (!server) return {};
  return start_and_await(boot, *server, [] { return is_listening(22); }, "check the image's OpenSSH server");
}

}  // namespace neap::agent
