// leftovers: what clusters that no longer exist have left behind.

#include <algorithm>

#include "cli/locate.h"
#include "cli/terminal.h"
#include "cli/verbs.h"

namespace neap::cli {
namespace {

using provider::Found;

constexpr std::string_view why_kept = "it is data, or data depends on it; --delete-data deletes it";

// With the region or project that the cloud's own settings give.
Result<provider::Location> completed(const provider::Location& location) {
  return NEAP_TRY(provider::open_cluster(location, ClusterName("any"))).location;
}

// None while it has a head node, or someone is working on it.
Result<std::optional<std::vector<Found>>> remains_of_own(const provider::Location& location, const ClusterName& name) {
  const provider::Cluster cluster = NEAP_TRY(provider::open_cluster(location, name));
  std::vector<Found> found = NEAP_TRY(cluster.resources->find());
  const auto lease = NEAP_TRY(deploy::last_lease(*cluster.store));
  if (std::ranges::count(found, provider::head_resource, &Found::key) > 0 || (lease && deploy::is_in_force(*lease)))
    return std::nullopt;
  return found;
}

Result<> add_remains(const provider::Location& location, LeftoversView& view) {
  view.places.push_back(place_of(location));
  for (const auto& name : NEAP_TRY(provider::list_clusters(location))) {
    if (auto found = NEAP_TRY(remains_of_own(location, name)); found && !found->empty())
      view.remains.emplace_back(location, provider::Remains{name.text(), "neap", *std::move(found)});
  }
  const auto others = NEAP_TRY(provider::open_leftovers(location));
  if (!others) return {};
  for (auto& remains : NEAP_TRY(others->find_all())) view.remains.emplace_back(location, std::move(remains));
  return {};
}

// Deleting a VM can lay a disk bare, so it looks again after each stage.
Result<> sweep(provider::Leftovers& others, const Arguments& arguments, deploy::Receipt& receipt) {
  const Progress progress;
  while (true) {
    deploy::Teardown left = deploy::teardown_of(NEAP_TRY(others.find(arguments.name)), arguments.delete_data);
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

Result<Outcome> delete_others(const Arguments& arguments, const provider::Location& location,
                              provider::Leftovers& others, const deploy::Teardown& teardown) {
  const ClusterName name(arguments.name);
  tell(describe_teardown(name, location, teardown));
  NEAP_TRY(confirm(arguments, fmt::format("Delete what the Toolkit's deployment {} has left?", name)));
  deploy::Receipt receipt;
  const auto swept = sweep(others, arguments, receipt);
  Outcome outcome{.ok = swept && receipt.remaining.empty(),
                  .view = ReceiptView{ClusterName("the Toolkit's " + name.text()), receipt, why_kept}};
  if (outcome.ok) return outcome;
  outcome.findings.push_back(to_finding(
      swept ? Error{"remaining", "some resources are still listed after they were deleted", "run the command again"}
            : swept.error()));
  return outcome;
}

// A cluster of neap's may have taken the name since, so the other tool's come first.
Result<Outcome> delete_remains(const Arguments& arguments, const provider::Location& location) {
  deploy::Teardown teardown;
  if (const auto others = NEAP_TRY(provider::open_leftovers(location))) {
    teardown = deploy::teardown_of(NEAP_TRY(others->find(arguments.name)), arguments.delete_data);
    if (!teardown.removed.empty()) return delete_others(arguments, location, *others, teardown);
  }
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
  return Outcome{.findings = {{"no_leftovers", Severity::note,
                               fmt::format("{} has left {} {}", arguments.name,
                                           teardown.kept.empty() ? "nothing" : "only data", place_of(location)),
                               teardown.kept.empty() ? "see what there is with neap leftovers"
                                                     : "add --delete-data to delete it"}},
                 .view = ReceiptView{ClusterName(arguments.name), {.kept = teardown.kept}, why_kept}};
}

}  // namespace

Result<Outcome> leftovers(const Arguments& arguments) {
  if (!arguments.name.empty())
    return delete_remains(arguments, NEAP_TRY(completed(NEAP_TRY(location_named(arguments)))));
  LeftoversView view;
  for (const auto& location : NEAP_TRY(locations_to_list(arguments)))
    NEAP_TRY(add_remains(NEAP_TRY(completed(location)), view));
  return Outcome{.ok = view.remains.empty(), .view = std::move(view)};
}

}  // namespace neap::cli
