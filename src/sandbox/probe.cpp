#include "sandbox/probe.h"

#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <array>

#include "base/text.h"
#include "sandbox/mounts.h"
#include "sandbox/namespaces.h"
#include "sandbox/network.h"

namespace neap::sandbox {
namespace {

Result<> try_everything() {
  NEAP_TRY(make_mounts_private());
  NEAP_TRY(make_bridge());
  NEAP_TRY(add_links(std::array{Link{.number = first_pooled_number, .process = getpid()}}));
  const Path scratch = "/tmp";  // hidden only in this namespace
  constexpr unsigned long inert = MS_NOSUID | MS_NODEV | MS_NOEXEC;
  NEAP_TRY(mount_new("tmpfs", scratch));
  NEAP_TRY(mount_new("proc", scratch / "proc", inert));
  NEAP_TRY(mount_new("sysfs", scratch / "sys", inert | MS_RDONLY));
  NEAP_TRY(make_directory(scratch / "lower"));
  NEAP_TRY(overlay(std::array{scratch / "lower"}, scratch / "changes", scratch / "merged"));
  return bind(scratch / "merged", scratch / "bound", Mode::read_only);
}

std::optional<std::int64_t> read_switch(std::string_view name) {
  return parse_integer(trim(read_file(Path("/proc/sys") / name).value_or("")));
}

}  // namespace

Error explain_refusal(const Error& symptom, const KernelSwitches& switches, bool is_root, const std::string& program) {
  const auto forbidden = [&](std::string_view by, std::string fix) {
    return Error{.code = "no_user_namespaces",
                 .cause = fmt::format("this host forbids user namespaces by {} ({})", by, symptom.cause),
                 .fix = std::move(fix)};
  };
  if (switches.max_user_namespaces == 0) {
    return forbidden("user.max_user_namespaces=0", "sudo sysctl -w user.max_user_namespaces=15000");
  }
  if (!is_root && switches.unprivileged_userns_clone == 0) {
    return forbidden("kernel.unprivileged_userns_clone=0",
                     "sudo sysctl -w kernel.unprivileged_userns_clone=1, or run neap as root");
  }
  if (!is_root && switches.apparmor_restrict_unprivileged_userns == 1) {
    const std::string profile =
        fmt::format("abi <abi/4.0>, profile neap \"{}\" flags=(unconfined) {{ userns, }}", program);
    return forbidden(
        "AppArmor",
        fmt::format("allow neap alone with: echo {} | sudo tee /etc/apparmor.d/neap && sudo apparmor_parser -r "
                    "/etc/apparmor.d/neap; or allow everyone with: sudo sysctl -w "
                    "kernel.apparmor_restrict_unprivileged_userns=0; or run neap as root",
                    shell_quote(profile)));
  }
  return {
      .code = "no_user_namespaces",
      .cause = fmt::format("this host does not let neap make its sandboxes: {}", symptom.cause),
      .fix =
          "use Linux 5.12 or later, after sudo modprobe -a bridge veth overlay; start a container with --privileged"};
}

Result<> probe() {
  const auto tried = run_isolated({.ids = choose_id_map(read_host_ids()),
                                   .namespaces = CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET,
                                   .prepare = try_everything});
  if (tried) return {};
  const KernelSwitches switches{
      .max_user_namespaces = read_switch("user/max_user_namespaces"),
      .unprivileged_userns_clone = read_switch("kernel/unprivileged_userns_clone"),
      .apparmor_restrict_unprivileged_userns = read_switch("kernel/apparmor_restrict_unprivileged_userns")};
  std::error_code unknown;
  return Failure(explain_refusal(tried.error(), switches, geteuid() == 0, read_symlink(Path(own_program), unknown)));
}

}  // namespace neap::sandbox
