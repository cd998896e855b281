#include <sys/reboot.h>

#include <algorithm>

#include "base/digest.h"
#include "base/ports.h"
#include "base/text.h"
#include "protocol/layout.h"
#include "provider/host_keys.h"
#include "provider/local/init.h"
#include "provider/local/local.h"
#include "provider/local/paths.h"
#include "sandbox/mounts.h"

namespace neap::provider::local {
namespace {

constexpr auto sshd_config = "/etc/ssh/neap_sshd_config";
// It exists once sshd is to use PAM.
constexpr auto sshd_login_settings = "/etc/ssh/neap_login_settings";

Result<> bind_once(const Path& source, const Path& target) {
  std::error_code absent;
  if (equivalent(source, target, absent)) return {};
  return sandbox::bind(source, target, sandbox::Mode::writable);
}

// The host process leaves what a cloud would attach or export under inside::root.
class LocalNode final : public NodeEnvironment {
 public:
  Result<NodeIdentity> identity() override {
    const std::string text = NEAP_TRY(read_file(inside::identity));
    const auto words = words_of(text);
    if (words.size() != 2) return fail("sandbox", fmt::format("{} is damaged", inside::identity), "replace the node");
    return NodeIdentity{.instance = InstanceId(std::string(words[0])), .address = Address(std::string(words[1]))};
  }

  Traits traits() const override { return {}; }

  // None of the image's services runs in a sandbox.
  Result<> take_over(const NodeConfig& /*config*/) override { return {}; }

  // In a PID namespace of its own, this ends just that namespace.
  Result<> power_off() override { return checked(reboot(RB_POWER_OFF), "power off"); }

  bool is_being_reclaimed() override { return path_exists(inside::reclaim_notice); }

  Result<> install_program(std::string_view bytes) override {
    return sandbox::replace_file(layout::program, bytes, 0755);
  }

  std::string program_note() override { return read_file(inside::program_note).value_or(""); }

  Result<> mount_volume() override { return bind_once(inside::volume, layout::volume); }

  Result<> mount_shared(const NodeConfig& config) override {
    if (std::ranges::find(config.mounts, "/home", &Mount::path) == config.mounts.end()) {
      NEAP_TRY(bind_once(inside::home, "/home"));
    }
    for (const auto& mount : config.mounts) NEAP_TRY(bind_once(inside::storage / folder_name(mount.name), mount.path));
    return {};
  }

  Result<> unmount_shared(const Mount& mount) override {
    // Something else may be mounted there by now.
    std::error_code absent;
    return equivalent(inside::storage / folder_name(mount.name), mount.path, absent) ? sandbox::detach(mount.path)
                                                                                     : Result<>{};
  }

  Result<std::string> fetch_script(const NodeConfig& /*config*/, const Script& script) override {
    return read_file(inside::store / store_key::script(script.digest));
  }

  Result<std::string> fetch_secret(const std::string& name) override {
    if (auto value = NEAP_TRY(read_file_if_present(inside::volume / folder::secrets / sha256_hex(name))))
      return *std::move(value);
    return fail("no_secret", "the cluster was not given it", fmt::format("run neap up with --map {}=FILE", name));
  }

  Result<> admit_through_pam(bool takes_passwords) override {
    const auto before = NEAP_TRY(read_file_if_present(sshd_login_settings));
    const std::string settings = fmt::format(
        "UsePAM yes\nChallengeResponseAuthentication no\nPasswordAuthentication {}\n", takes_passwords ? "yes" : "no");
    if (before == settings) return {};
    // The image's own modules expect a whole system, with a journal and an audit log.
    constexpr auto rules =
        "auth required pam_unix.so\naccount required pam_nologin.so\naccount required pam_unix.so\n"
        "session required pam_permit.so\n";
    if (!before) NEAP_TRY(write_atomically("/etc/pam.d/sshd", rules));
    NEAP_TRY(write_atomically(sshd_login_settings, settings));
    if (!path_exists(sshd_config)) return {};
    NEAP_TRY(ssh_server());
    NEAP_TRY(local::restart_service("sshd"));
    wait_until([] { return is_listening(22); }, Deadline(30s));
    return {};
  }

  Result<> install_host_keys(const std::map<std::string, std::string>& files) override {
    return replace_host_keys(ssh_directory, files);
  }

  Result<std::optional<Service>> ssh_server() override {
    const Path config = sshd_config;
    // A node gets none of its image's private keys.
    std::vector<Path> keys = NEAP_TRY(list_host_keys(ssh_directory));
    if (keys.empty()) keys.emplace_back("/etc/ssh/neap_host_key");
    if (!path_exists(keys[0]))
      NEAP_TRY(output_of({.argv = {"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", keys[0]}}, 30s));
    const std::string settings = read_file(sshd_login_settings).value_or("UsePAM no\nPasswordAuthentication no\n") +
                                 "PrintLastLog no\nPrintMotd no\nSubsystem sftp internal-sftp\n";
    NEAP_TRY(write_atomically(config, with_host_keys(settings, keys)));
    for (const char* jail : {"/run/sshd", "/var/empty/sshd"}) NEAP_TRY(make_directory(jail));
    return Service{.name = "sshd", .argv = {find_program("sshd").value_or("sshd"), "-D", "-e", "-f", config}};
  }

  Result<> start_service(const Service& service) override { return local::start_service(service); }

  Result<> restart_service(const std::string& name) override { return local::restart_service(name); }

  Result<> stop_service(const std::string& name) override { return local::stop_service(name); }

  std::optional<Exit> service_exit(const std::string& name) override { return local::service_exit(name); }
};

}  // namespace

std::unique_ptr<NodeEnvironment> open_node_environment() { return std::make_unique<LocalNode>(); }

}  // namespace neap::provider::local
