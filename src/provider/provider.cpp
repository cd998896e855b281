#include "provider/provider.h"

#include "protocol/layout.h"
#include "provider/aws/aws.h"
#include "provider/aws/images/images.h"
#include "provider/aws/node/node.h"
#include "provider/aws/vpc/networks.h"
#include "provider/gcp/gcp.h"
#include "provider/gcp/images/images.h"
#include "provider/gcp/node/node.h"
#include "provider/local/images.h"
#include "provider/local/local.h"

namespace neap::provider {

std::string_view name_of(InstanceState state) {
  switch (state) {
    case InstanceState::running: return "running";
    case InstanceState::stopped: return "stopped";
    case InstanceState::terminating: return "terminating";
    case InstanceState::terminated: return "terminated";
  }
  std::unreachable();
}

std::string_view name_of(Fault fault) {
  switch (fault) {
    case Fault::no_capacity: return "no-capacity";
    case Fault::kill: return "kill";
    case Fault::hang: return "hang";
    case Fault::reclaim: return "reclaim";
    case Fault::clear: return "clear";
  }
  std::unreachable();
}

std::string head_digest(const Spec& spec) {
  return machine_digest(config_of(spec, {.name = head_group, .role = Role::head, .machine = spec.head}));
}

Path log_of(const Service& service) { return Path(layout::logs) / (service.name + ".log"); }

Result<Cluster> open_cluster(const Location& location, const ClusterName& name) {
  if (location.provider == ProviderKind::aws) return aws::open_cluster(location, name);
  if (location.provider == ProviderKind::gcp) return gcp::open_cluster(location, name);
  return local::open_cluster(location.home, name);
}

Result<std::vector<ClusterName>> list_clusters(const Location& location) {
  if (location.provider == ProviderKind::aws) return aws::list_clusters(location);
  if (location.provider == ProviderKind::gcp) return gcp::list_clusters(location);
  return local::list_clusters(location.home);
}

Result<Grounds> open_grounds(const Location& location) {
  if (location.provider == ProviderKind::aws) return aws::open_grounds(location);
  if (location.provider == ProviderKind::gcp) return gcp::open_grounds(location);
  return local::open_grounds(location.home);
}

Result<std::unique_ptr<Networks>> open_networks(const Location& location) {
  if (location.provider == ProviderKind::aws) return aws::open_networks(location);
  return fail("unsupported", "init makes a network only on AWS", "add --provider aws");
}

Result<std::unique_ptr<Images>> open_images(const Location& location) {
  if (location.provider == ProviderKind::aws) return aws::open_images(NEAP_TRY(aws::open_site(location, {})));
  if (location.provider == ProviderKind::gcp) return gcp::open_images(NEAP_TRY(gcp::open_site(location, {})));
  return local::open_images(location.home);
}

Result<std::unique_ptr<BuilderMachine>> open_builder_machine(const BootData& boot) {
  if (boot.provider == ProviderKind::aws) return aws::open_builder_machine(boot);
  if (boot.provider == ProviderKind::gcp) return gcp::open_builder_machine(boot);
  return local::open_builder_machine();
}

Result<std::optional<Path>> find_local_image(const Path& home, const std::string& reference) {
  return local::find_image(home, reference);
}

Result<HeadView> open_head_view(const BootData& boot) {
  if (boot.provider == ProviderKind::aws) return aws::open_head_view(boot);
  if (boot.provider == ProviderKind::gcp) return gcp::open_head_view(boot);
  return local::open_head_view();
}

Result<std::unique_ptr<NodeEnvironment>> open_node_environment(const BootData& boot) {
  if (boot.provider == ProviderKind::aws) return aws::open_node_environment(boot);
  if (boot.provider == ProviderKind::gcp) return gcp::open_node_environment(boot);
  return local::open_node_environment();
}

std::optional<int> run_helper(std::string_view name, std::span<const std::string> arguments) {
  if (const auto status = aws::run_helper(name, arguments)) return status;
  if (const auto status = gcp::run_helper(name, arguments)) return status;
  return local::run_helper(name, arguments);
}

}  // namespace neap::provider
