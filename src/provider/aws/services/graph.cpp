#include "provider/aws/services/graph.h"

#include <algorithm>

#include "base/digest.h"
#include "base/text.h"
#include "provider/aws/graph.h"

namespace neap::provider::aws {
namespace {

class ServiceGraph {
 public:
  explicit ServiceGraph(const Desired& desired) : desired_(desired) {}

  // The first call for a key counts. With `fixed`, a change of that replaces it.
  void add(Resource resource, const std::string& settings, std::optional<std::string> fixed = {}) {
    if (std::ranges::count(all, resource.key, &Resource::key) > 0) return;
    resource.marks.incarnation = desired_.incarnation;
    resource.marks.digest =
        digest_of(NodeConfig{.user = settings, .machine = {.aws = {.tags = desired_.spec.aws.tags}}});
    if (fixed) {
      resource.on_change = OnChange::replace;
      resource.marks.digest = split_digest(short_digest(*fixed), resource.marks.digest);
    }
    all.push_back(std::move(resource));
  }

  // It names the head's instance.
  void add_about_head(ResourceKey key, const std::string& settings) {
    add({.key = std::move(key), .needs = {head_resource}, .within = head_resource}, settings, "");
  }

  void add_balancer(const Spec& spec, const Group& pool) {
    const AwsMachine& machine = pool.machine.aws;
    const ResourceKey targets{kind::target_group, pool.name.text()};
    add({.key = targets}, "", "");
    std::vector<ResourceKey> needs = security_groups_of(pool);
    const std::string groups =
        fmt::format("{} {} {}", needs.size(), fmt::join(machine.own_groups, ","), fmt::join(machine.extra_groups, ","));
    needs.push_back(targets);
    add({.key = {kind::load_balancer, pool.name.text()}, .needs = std::move(needs)}, groups,
        fmt::format("{} {}", fmt::join(machine.subnets, ","), faces_internet(spec, pool)));
  }

  std::vector<Resource> all;

 private:
  const Desired& desired_;
};

}  // namespace

std::string log_group_name(const ClusterName& cluster) { return fmt::format("/neap/{}", cluster); }

std::string own_domain(const ClusterName& cluster) { return lower_case(cluster.text()) + ".pcluster"; }

std::string balancer_prefix(const ClusterName& cluster) {
  return fmt::format("neap-{}-", short_digest(cluster.text()).substr(0, 10));
}

std::string balancer_name(const ClusterName& cluster, const Incarnation& incarnation, std::string_view pool_group) {
  return balancer_prefix(cluster) + short_digest(fmt::format("{}/{}", incarnation, pool_group));
}

bool faces_internet(const Spec& spec, const Group& pool) {
  return std::ranges::count(spec.aws.services.public_subnets, pool.machine.aws.subnets.at(0)) > 0;
}

std::vector<Resource> service_resources(const Desired& desired) {
  ServiceGraph graph(desired);
  // Until the controller has heard of an update, it goes on writing where the other spec says.
  for (const Spec* spec : {&desired.spec, desired.other ? &*desired.other : &desired.spec}) {
    const AwsServices& services = spec->aws.services;
    if (services.has_dns && services.own_zone.empty()) graph.add({.key = {kind::hosted_zone, "nodes"}}, "", "");
    if (!services.own_zone.empty())
      graph.add({.key = {kind::dns_records, services.own_zone}, .needs = {volume_resource}}, "");
    if (services.has_logs) {
      graph.add({.key = {kind::log_group, "logs"},
                 .marks = {.deletion = services.keeps_logs ? Deletion::keep : Deletion::remove}},
                std::to_string(services.log_days));
    }
  }
  for (const auto& [spec, group] : all_groups(desired)) {
    if (group.role == Role::login && spec->aws.services.has_balancers) graph.add_balancer(*spec, group);
  }
  const AwsServices& services = desired.spec.aws.services;
  if (!services.archive.empty())
    graph.add({.key = {kind::archive, services.archive}, .needs = {volume_resource}}, digest_of(desired.spec));
  if (services.has_alarms) {
    // The controller reports the last two through its logs.
    for (const auto name : words_of(services.has_logs ? "health cpu memory disk" : "health cpu"))
      graph.add_about_head({kind::alarm, fmt::format("head-{}", name)}, "");
  }
  if (services.has_dashboard) graph.add_about_head({kind::dashboard, "overview"}, services.has_logs ? "logs" : "");
  return std::move(graph.all);
}

}  // namespace neap::provider::aws
