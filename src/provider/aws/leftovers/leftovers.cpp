#include "provider/aws/leftovers/leftovers.h"

#include <algorithm>

#include "base/parallel.h"
#include "provider/aws/aws.h"
#include "provider/aws/instances.h"
#include "provider/aws/leftovers/traces.h"
#include "provider/aws/marks.h"
#include "provider/aws/resources.h"
#include "provider/aws/vpc/parts.h"

namespace neap::provider::aws {
namespace {

// One listing rules out all that have a head node, so only the others are looked at whole.
Result<> add_own_remains(const Site& site, std::vector<ClusterName> names, std::vector<Remains>& all) {
  for (const Xml& head : NEAP_TRY(describe_instances(site, {{fmt::format("tag:{}", mark::name), {head_resource.name}}}))) {
    if (state_of(head) != InstanceState::terminated) std::erase(names, ClusterName(read_tags(head["tagSet"])[mark::cluster]));
  }
  for (const auto& name : names) {
    Site own = site;
    own.cluster = name;
    add_if_headless(name, NEAP_TRY(AwsResources(own).find()), all);
  }
  return {};
}

Result<Remains> remains_of_network(const Site& site, const std::string& name, const std::vector<NetworkPart>& parts) {
  if (const std::string user = NEAP_TRY(user_of_network(site, parts)); !user.empty()) {
    return fail("live", fmt::format("the network {} is in use by {}", name, user),
                "take its clusters down first, with any storage that they keep");
  }
  Remains remains{name, maker::init};
  for (const NetworkPart& part : parts) remains.found.push_back(part.found);
  return remains;
}

}  // namespace

Result<std::vector<Remains>> RegionLeftovers::find_all() {
  std::vector<ClusterName> names;
  std::vector<Trace> traces;
  std::map<std::string, std::vector<NetworkPart>> networks;
  NEAP_TRY(for_each_in_parallel(3, [&](std::size_t part) -> Result<> {
    if (part == 0) names = NEAP_TRY(clusters_in(site_));
    if (part == 1) traces = NEAP_TRY(find_traces(site_));
    if (part == 2) networks = NEAP_TRY(find_networks(site_, "*"));
    return {};
  }));
  std::vector<Remains> all;
  NEAP_TRY(add_own_remains(site_, names, all));
  for (const auto& [name, parts] : networks) {
    const auto remains = remains_of_network(site_, name, parts);
    if (!failed_with(remains, {"live"})) all.push_back(NEAP_TRY(remains));
  }
  if (traces.empty()) return all;
  const Living living = NEAP_TRY(find_living(site_, names));
  std::set<std::string> clusters;
  for (const Trace& trace : traces) clusters.insert(trace.cluster);
  for (const auto& cluster : clusters) {
    if (auto found = abandoned_by(cluster, traces, living); found && !found->empty())
      all.push_back({cluster, maker::parallelcluster, *std::move(found)});
  }
  return all;
}

Result<Remains> RegionLeftovers::find(const std::string& deployment) {
  auto networks = NEAP_TRY(find_networks(site_, deployment));
  is_network_ = networks.contains(deployment);
  if (is_network_) return remains_of_network(site_, deployment, networks[deployment]);
  const auto traces = NEAP_TRY(find_traces(site_));
  if (std::ranges::count(traces, deployment, &Trace::cluster) == 0) return Remains{deployment};
  const Living living = NEAP_TRY(find_living(site_, NEAP_TRY(clusters_in(site_))));
  return Remains{deployment, maker::parallelcluster, NEAP_TRY(abandoned_by(deployment, traces, living))};
}

Result<> RegionLeftovers::remove(std::span<const Found> found) {
  auto removed = is_network_ ? for_each_in_parallel(found.size(), [&](std::size_t i) { return remove_network_part(site_, found[i]); })
                             : remove_traces(site_, found);
  if (failed_with(removed, {"in_use"})) removed.error().fix = "remove what still uses it, then run the command again";
  return removed;
}

}  // namespace neap::provider::aws
