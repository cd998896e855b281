#include <sys/reboot.h>

#include <algorithm>

#include "base/text.h"
#include "protocol/layout.h"
#include "provider/local/init.h"
#include "provider/local/local.h"
#include "provider/local/paths.h"
#include "sandbox/mounts.h"

namespace neap::provider::local {
namespace {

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

  Result<> mount_volume() override { return bind_once(inside::volume, layout::volume); }

  Result<> mount_shared(const NodeConfig& config) override {
    if (std::ranges::find(config.mounts, "/home", &Mount::path) == config.mounts.end()) {
      NEAP_TRY(bind_once(inside::home, "/home"));
    }
    for (const auto& mount : config.mounts) NEAP_TRY(bind_once(inside::storage / folder_name(mount.name), mount.path));
    return {};
  }

  Result<std::string> fetch_script(const NodeConfig& /*config*/, const Script& script) override {
    return read_file(inside::store / store_key::script(script.digest));
  }

  Result<std::optional<Service>> ssh_server() override {
    const Path key = "/etc/ssh/neap_host_key";
    const Path config = "/etc/ssh/neap_sshd_config";
    if (!path_exists(key))
      NEAP_TRY(output_of({.argv = {"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key}}, 30s));
    // PAM's modules expect a whole system, with a journal and an audit log.
    NEAP_TRY(write_atomically(config, fmt::format("HostKey {}\nUsePAM no\nPasswordAuthentication no\nPrintLastLog no\n"
                                                  "PrintMotd no\nSubsystem sftp internal-sftp\n",
                                                  key)));
    for (const char* jail : {"/run/sshd", "/var/empty/sshd"}) NEAP_TRY(make_directory(jail));
    return Service{.name = "sshd", .argv = {find_program("sshd").value_or("sshd"), "-D", "-e", "-f", config}};
  }

  Result<> start_service(const Service& service) override { return local::start_service(service); }

  std::optional<Exit> service_exit(const std::string& name) override { return local::service_exit(name); }
};

}  // namespace

std::unique_ptr<NodeEnvironment> open_node_environment() { return std::make_unique<LocalNode>(); }

}  // namespace neap::provider::local
