#include "provider/aws/node/node.h"

#include "base/text.h"
#include "protocol/layout.h"
#include "provider/aws/node/home.h"
#include "provider/aws/node/identity.h"
#include "provider/aws/node/scripts.h"
#include "provider/aws/node/systemd.h"
#include "provider/aws/node/take_over.h"
#include "provider/aws/node/traits.h"
#include "provider/aws/node/volume.h"
#include "sandbox/mounts.h"

namespace neap::provider::aws {
namespace {

class AwsNode final : public NodeEnvironment {
 public:
  explicit AwsNode(BootData boot) : boot_(std::move(boot)) {}

  Result<NodeIdentity> identity() override { return NEAP_TRY(self()).node; }

  Traits traits() const override { return read_traits("/"); }

  Result<> take_over(const NodeConfig& config) override { return take_over_image(config); }

  bool is_being_reclaimed() override {
    const auto notice = metadata_.get("meta-data/spot/instance-action");
    return notice && notice->has_value();
  }

  // The new file takes its SELinux label from the directory.
  Result<> install_program(std::string_view bytes) override {
    return write_atomically(layout::program, bytes, {.mode = 0755, .durable = true});
  }

  Result<> mount_volume() override { return mount_state_volume(boot_.volume); }

  Result<> mount_shared(const NodeConfig& config) override {
    if (!config.mounts.empty()) {
      return fail("boot_failed", fmt::format("neap cannot mount the shared storage {} on AWS", config.mounts[0].name),
                  "remove SharedStorage from the file, and mount it in an OnNodeConfigured script");
    }
    // Soon enough for the reason to be reported before the boot times out.
    if (config.role != Role::head)
      return mount_home(boot_.controller, std::min<Duration>(config.boot_timeout / 2, 5min));
    NEAP_TRY(bind_home(config.user, NEAP_TRY(identity()).instance));
    const std::string networks = NEAP_TRY(read_vpc_networks(metadata_));
    return export_home(words_of(networks));
  }

  Result<> unmount_shared(const Mount& mount) override { return sandbox::detach(mount.path); }

  Result<std::string> fetch_script(const NodeConfig& config, const Script& script) override {
    return download_script(script, config.cluster, NEAP_TRY(self()));
  }

  Result<> install_host_keys(const std::map<std::string, std::string>& files) override {
    return take_over_host_keys(files);
  }

  Result<std::optional<Service>> ssh_server() override { return std::nullopt; }

  Result<> start_service(const Service& service) override { return units_.start(service); }

  Result<> restart_service(const std::string& name) override { return units_.restart(name); }

  std::optional<Exit> service_exit(const std::string& name) override { return units_.exit_of(name); }

  Result<> power_off() override {
    NEAP_TRY(systemctl({"--no-block", "poweroff"}));
    return {};
  }

 private:
  Result<InstanceIdentity> self() {
    if (!self_) self_ = NEAP_TRY(read_identity(metadata_));
    return *self_;
  }

  BootData boot_;
  Metadata metadata_;
  std::optional<InstanceIdentity> self_;
  Units units_;
};

}  // namespace

Result<std::unique_ptr<NodeEnvironment>> open_node_environment(const BootData& boot) {
  return std::make_unique<AwsNode>(boot);
}

}  // namespace neap::provider::aws
