#include "provider/aws/leftovers/leftovers.h"

#include <algorithm>

#include "base/parallel.h"
#include "provider/aws/aws.h"
#include "provider/aws/instances.h"
#include "provider/aws/leftovers/names.h"
#include "provider/aws/leftovers/traces.h"
#include "provider/aws/marks.h"
#include "provider/aws/resources.h"
#include "provider/aws/vpc/parts.h"
#include "spec/cluster_name.h"

namespace neap::provider::aws {
namespace {

Result<std::vector<ClusterName>> clusters_with_a_head(const Site& site) {
  std::vector<ClusterName> names;
  for (const Xml& head :
       NEAP_TRY(describe_instances(site, {{fmt::format("tag:{}", mark::name), {head_resource.name}}}))) {
    if (state_of(head) != InstanceState::terminated) names.emplace_back(read_tags(head["tagSet"])[mark::cluster]);
  }
  return names;
}

Result<std::vector<Found>> resources_of(Site site, const ClusterName& name) {
  site.cluster = name;
  return AwsResources(site).find();
}

// One listing rules out all that have a head node, so only the others are looked at whole.
Result<std::vector<Remains>> own_remains(const Site& site, std::set<ClusterName> names) {
  const auto alive = NEAP_TRY(clusters_with_a_head(site));
  for (const auto& name : alive) names.erase(name);
  std::vector<Remains> all;
  for (const auto& name : names) add_if_headless(name, NEAP_TRY(resources_of(site, name)), all);
  if (all.empty()) return all;
  const Living living = NEAP_TRY(find_living(site, alive));
  for (Remains& remains : all) take_borrowed(remains.found, living);
  std::erase_if(all, [](const Remains& each) { return each.found.empty(); });
  return all;
}

// `down` would delete all the storage that the cluster has kept.
Result<> check_nothing_is_lent(const Site& site, const ClusterName& name) {
  const auto alive = NEAP_TRY(clusters_with_a_head(site));
  if (std::ranges::count(alive, name) > 0) return {};
  auto found = NEAP_TRY(resources_of(site, name));
  if (found.empty()) return {};
  const auto lent = take_borrowed(found, NEAP_TRY(find_living(site, alive)));
  if (lent.empty()) return {};
  return fail("live", fmt::format("a live cluster uses {}, which {} has left", fmt::join(lent, " and "), name),
              fmt::format("take that out of its file first; neap down {} deletes all but data", name));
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
  std::set<ClusterName> names;
  std::vector<Trace> traces;
  std::map<std::string, std::vector<NetworkPart>> networks;
  NEAP_TRY(for_each_in_parallel(3, [&](std::size_t part) -> Result<> {
    if (part == 0) names = NEAP_TRY(names_with_anything(site_));
    if (part == 1) traces = NEAP_TRY(find_traces(site_));
    if (part == 2) networks = NEAP_TRY(find_networks(site_, "*"));
    return {};
  }));
  std::vector<Remains> all = NEAP_TRY(own_remains(site_, names));
  for (const auto& [name, parts] : networks) {
    const auto remains = remains_of_network(site_, name, parts);
    if (!failed_with(remains, {"live"})) all.push_back(NEAP_TRY(remains));
  }
  if (traces.empty()) return all;
  const Living living = NEAP_TRY(find_living(site_, std::vector(names.begin(), names.end())));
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
  Remains remains{deployment, maker::parallelcluster};
  if (std::ranges::count(traces, deployment, &Trace::cluster) > 0) {
    const Living living = NEAP_TRY(find_living(site_, NEAP_TRY(clusters_in(site_))));
    remains.found = NEAP_TRY(abandoned_by(deployment, traces, living));
  }
  // Once nothing but data is left of those, a cluster of neap's with that name is next.
  const auto name = to_cluster_name(deployment);
  if (name && std::ranges::count(remains.found, Nature::fixture, &Found::nature) == 0)
    NEAP_TRY(check_nothing_is_lent(site_, *name));
  return remains;
}

Result<> RegionLeftovers::remove(std::span<const Found> found) {
  auto removed = is_network_ ? for_each_in_parallel(found.size(),
                                                    [&](std::size_t i) { return remove_network_part(site_, found[i]); })
                             : remove_traces(site_, found);
  if (failed_with(removed, {"in_use"})) removed.error().fix = "remove what still uses it, then run the command again";
  return removed;
}

}  // namespace neap::provider::aws
