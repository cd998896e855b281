#include "provider/aws/node/node.h"

#include "base/text.h"
#include "provider/aws/node/home.h"
#include "provider/aws/node/identity.h"
#include "provider/aws/node/scripts.h"
#include "provider/aws/node/systemd.h"
#include "provider/aws/node/take_over.h"
#include "provider/aws/node/traits.h"
#include "provider/aws/node/volume.h"

namespace neap::provider::aws {
namespace {

class AwsNode final : public NodeEnvironment {
 public:
  explicit AwsNode(BootData boot) : boot_(std::move(boot)) {}

  Result<NodeIdentity> identity() override { return NEAP_TRY(self()).node; }

  Traits traits() const override { return read_traits("/"); }

  Result<> take_over(const NodeConfig& config) override { return take_over_image(config); }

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

  Result<std::string> fetch_script(const NodeConfig& config, const Script& script) override {
    return download_script(script, config.cluster, NEAP_TRY(self()));
  }

  Result<std::optional<Service>> ssh_server() override { return std::nullopt; }

  Result<> start_service(const Service& service) override { return units_.start(service); }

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
