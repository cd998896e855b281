// leftovers: what clusters that no longer exist have left behind.

#include <algorithm>

#include "cli/builders.h"
#include "cli/image.h"
#include "cli/locate.h"
#include "cli/terminal.h"
#include "cli/verbs.h"

namespace neap::cli {
namespace {

using provider::Found;

constexpr std::string_view why_kept = "it is data, or data depends on it; --delete-data deletes it";

std::string label_for(const provider::Remains& remains) {
  if (remains.maker == provider::maker::toolkit) return "the Toolkit's deployment " + remains.deployment;
  if (remains.maker == provider::maker::parallelcluster) return "ParallelCluster's cluster " + remains.deployment;
  return "the network " + remains.deployment;
}

Result<bool> is_being_worked_on(const provider::Cluster& cluster) {
  const auto lease = NEAP_TRY(deploy::last_lease(*cluster.store));
  return lease && deploy::is_in_force(*lease);
}

// None while it has a head node, or someone is working on it.
Result<std::optional<std::vector<Found>>> remains_of_own(const provider::Location& location, const ClusterName& name) {
  const provider::Cluster cluster = NEAP_TRY(provider::open_cluster(location, name));
  std::vector<Found> found = NEAP_TRY(cluster.resources->find());
  if (std::ranges::count(found, provider::head_resource, &Found::key) > 0 || NEAP_TRY(is_being_worked_on(cluster)))
    return std::nullopt;
  return found;
}

Result<> add_remains(const provider::Grounds& grounds, LeftoversView& view) {
  view.places.push_back(place_of(grounds.location));
  for (auto& remains : NEAP_TRY(grounds.leftovers->find_all())) {
    if (remains.maker == provider::maker::neap) {
      const auto cluster = NEAP_TRY(provider::open_cluster(grounds.location, ClusterName(remains.deployment)));
      if (NEAP_TRY(is_being_worked_on(cluster))) continue;
    }
    view.remains.emplace_back(grounds.location, std::move(remains));
  }
  for (auto& remains : NEAP_TRY(idle_builders(grounds.location)))
    view.remains.emplace_back(grounds.location, std::move(remains));
  return {};
}

// Deleting a VM can lay a disk bare, so it looks again after each stage.
Result<> sweep(provider::Leftovers& others, const Arguments& arguments, deploy::Receipt& receipt) {
  const Progress progress;
  while (true) {
    deploy::Teardown left = deploy::teardown_of(NEAP_TRY(others.find(arguments.name)).found, arguments.delete_data);
    receipt.kept = left.kept;
    receipt.remaining = left.removed;
    std::erase_if(left.removed, [&](const Found& each) { return std::ranges::count(receipt.deleted, each) > 0; });
    if (left.removed.empty()) return {};
    std::erase_if(left.removed, [stage = left.removed[0].stage](const Found& each) { return each.stage != stage; });
    for (const Found& each : left.removed) progress.say(fmt::format("deleting {} {}", each.key.kind, each.key.name));
    NEAP_TRY(others.remove(left.removed));
    receipt.deleted.insert(receipt.deleted.end(), left.removed.begin(), left.removed.end());
  }
}

Result<Outcome> delete_others(const Arguments& arguments, const provider::Grounds& grounds, const std::string& label,
                              const deploy::Teardown& teardown) {
  tell(describe_teardown(ClusterName(arguments.name), grounds.location, teardown));
  NEAP_TRY(confirm(arguments, fmt::format("Delete what is left of {}?", label)));
  deploy::Receipt receipt;
  const auto swept = sweep(*grounds.leftovers, arguments, receipt);
  Outcome outcome{.ok = swept && receipt.remaining.empty(), .view = ReceiptView{label, receipt, why_kept}};
  if (outcome.ok) return outcome;
  outcome.findings.push_back(to_finding(
      swept ? Error{"remaining", "some resources are still listed after they were deleted", "run the command again"}
            : swept.error()));
  return outcome;
}

// A cluster of neap's may have taken the name since, so the other tool's come first.
Result<Outcome> delete_remains(const Arguments& arguments, const provider::Grounds& grounds) {
  const provider::Location& location = grounds.location;
  const provider::Remains others = NEAP_TRY(grounds.leftovers->find(arguments.name));
  const deploy::Teardown teardown = deploy::teardown_of(others.found, arguments.delete_data);
  if (!teardown.removed.empty()) return delete_others(arguments, grounds, label_for(others), teardown);
  if (const auto name = to_cluster_name(arguments.name)) {
    const auto own = NEAP_TRY(remains_of_own(location, *name));
    if (!own)
      return fail("live", fmt::format("the cluster {} exists", *name),
                  fmt::format("remove it with neap down {}", *name));
    if (!arguments.delete_data && std::ranges::count(*own, provider::volume_resource, &Found::key) > 0) {
      return fail(
          "has_data",
          fmt::format("{} has lost its head node, but not the head's volume with the queue and any /home", *name),
          "run neap up, which rebuilds the head; or give the volume up with neap down, or with --delete-data");
    }
    if (!own->empty()) return down(arguments);
  }
  if (std::ranges::count(NEAP_TRY(idle_builders(location)), arguments.name, &provider::Remains::deployment) > 0) {
    return fail("is_image", fmt::format("{} is an image, whose builder may hold a finished build", arguments.name),
                fmt::format("run neap image list{0} to finish it, or neap image delete {1}{0}", flag_for(location),
                            arguments.name));
  }
  return Outcome{.findings = {{"no_leftovers", Severity::note,
                               fmt::format("{} has left {} {}", arguments.name,
                                           teardown.kept.empty() ? "nothing" : "only data", place_of(location)),
                               teardown.kept.empty() ? "see what there is with neap leftovers"
                                                     : "add --delete-data to delete it"}},
                 .view = ReceiptView{arguments.name, {.kept = teardown.kept}, why_kept}};
}

}  // namespace

Result<Outcome> leftovers(const Arguments& arguments) {
  if (!arguments.name.empty())
    return delete_remains(arguments, NEAP_TRY(provider::open_grounds(NEAP_TRY(location_named(arguments)))));
  LeftoversView view;
  auto locations = NEAP_TRY(locations_to_list(arguments));
  for (const auto& location : NEAP_TRY(locations_of_images(arguments))) {
    if (std::ranges::count(locations, location) == 0) locations.push_back(location);
  }
  for (const auto& location : locations) NEAP_TRY(add_remains(NEAP_TRY(provider::open_grounds(location)), view));
  return Outcome{.ok = view.remains.empty(), .view = std::move(view)};
}

}  // namespace neap::cli
