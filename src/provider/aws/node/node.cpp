#include "provider/aws/node/node.h"

#include "base/text.h"
#include "net/proxy_variables.h"
#include "provider/aws/names.h"
#include "provider/aws/node/hardware.h"
#include "provider/aws/node/identity.h"
#include "provider/aws/node/metadata_guard.h"
#include "provider/aws/node/scratch.h"
#include "provider/aws/node/scripts.h"
#include "provider/aws/node/secrets.h"
#include "provider/aws/node/storage.h"
#include "provider/cloud/guest/guest.h"
#include "provider/cloud/guest/take_over.h"
#include "provider/cloud/guest/volume.h"

namespace neap::provider::aws {
namespace {

class AwsNode final : public Guest {
 public:
  explicit AwsNode(BootData boot) : boot_(std::move(boot)) {}

  Result<NodeIdentity> identity() override { return NEAP_TRY(self()).node; }

  Result<> take_over(const NodeConfig& config) override {
    if (config.metadata_secured) NEAP_TRY(limit_metadata_to(std::array<std::string, 3>{"root", "slurm", config.user}));
    NEAP_TRY(set_up_hardware(config, traits().has_own_hardware));
    return take_over_image(config);
  }

  bool is_being_reclaimed() override {
    const auto notice = metadata_.get("meta-data/spot/instance-action");
    return notice && notice->has_value();
  }

  Result<> mount_volume() override { return mount_state_volume(boot_.volume, device_names(boot_.volume)); }

  Result<std::vector<Share>> shares(const NodeConfig& config) override {
    return NodeStorage(config, NEAP_TRY(self()), boot_.controller).shares();
  }

  Result<> mount_shared(const NodeConfig& config) override {
    const std::string networks = config.role == Role::head ? NEAP_TRY(read_vpc_networks(metadata_)) : "";
    NEAP_TRY(NodeStorage(config, NEAP_TRY(self()), boot_.controller).mount_all(words_of(networks)));
    return mount_instance_store(config);
  }

  Result<> unmount_shared(const Mount& mount) override {
    NEAP_TRY(Guest::unmount_shared(mount));
    return boot_.role == Role::head && mount.kind == "ebs" ? stop_serving(mount) : Result<>{};
  }

  Result<std::string> fetch_script(const NodeConfig& config, const Script& script) override {
    return download_script(script, config.cluster, NEAP_TRY(self()));
  }

  Result<std::string> fetch_secret(const std::string& name) override {
    return read_secret(name, NEAP_TRY(self()).region);
  }

 private:
  Result<InstanceIdentity> self() {
    if (!self_) self_ = NEAP_TRY(read_identity(metadata_));
    return *self_;
  }

  BootData boot_;
  Metadata metadata_;
  std::optional<InstanceIdentity> self_;
};

}  // namespace

std::vector<Path> device_names(std::string_view volume_id) {
  std::string serial(volume_id);
  std::erase(serial, '-');
  const auto letter = volume_device.substr(std::string_view("/dev/sd").size());
  return {"/dev/disk/by-id/nvme-Amazon_Elastic_Block_Store_" + serial, volume_device,
          fmt::format("/dev/xvd{}", letter)};
}

Result<std::unique_ptr<NodeEnvironment>> open_node_environment(const BootData& boot) {
  // The agent and the controller come here before their first thread and their first connection.
  for (const auto& [name, value] : net::proxy_variables(boot.proxy)) setenv(name.c_str(), value.c_str(), 1);
  return std::make_unique<AwsNode>(boot);
}

}  // namespace neap::provider::aws
