#include "cli/down.h"

#include <algorithm>

#include "base/text.h"
#include "cli/costs.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "deploy/disposal.h"
#include "deploy/stored_prices.h"

namespace neap::cli {
namespace {

bool is_volume(const provider::Found& found) { return found.key == provider::volume_resource; }

// Also if that cannot be told.
bool has_home_on_volume(const Result<Desired>& desired) {
  return !desired ||
         std::ranges::count(config_of(desired->spec, {.name = head_group}).mounts, "/home", &Mount::path) == 0;
}

ReceiptView receipt_view(const NamedCluster& named, const Demolition& demolition, const deploy::Receipt& receipt) {
  ReceiptView view{.label = named.name.text(), .receipt = receipt};
  if (!receipt.kept.empty() && named.cluster.location.provider != ProviderKind::local)
    view.monthly = cost_of_keeping(receipt.kept, *named.cluster.resources, demolition.desired, demolition.prices);
  return view;
}

}  // namespace

std::string describe_teardown(const ClusterName& name, const provider::Location& location,
                              const deploy::Teardown& teardown, bool loses_home) {
  std::string text = fmt::format("Plan for {} {}:\n", name, place_of(location));
  const char* on_volume = loses_home ? "  (the queue and /home are on it)" : "  (the queue is on it)";
  int nodes = 0;
  for (const auto& found : teardown.removed) {
    if (found.nature == provider::Nature::node) {
      ++nodes;
      continue;
    }
    const char* warning = is_volume(found)                         ? on_volume
                          : found.nature == provider::Nature::data ? "  (with all its data)"
                                                                   : "";
    text += fmt::format("  delete  {}{}\n", label_of(found.key), warning);
  }
  if (nodes > 0) text += fmt::format("  delete  {}, with any jobs on them\n", counted(nodes, "other node"));
  for (const auto& found : teardown.kept) text += fmt::format("  keep    {}\n", label_of(found.key));
  return text;
}

Result<Demolition> plan_down(provider::Cluster& cluster, bool delete_data, Habit habit) {
  const auto found = NEAP_TRY(cluster.resources->find());
  Demolition demolition{.deletes_all_data = delete_data};
  if (found.empty()) return demolition;
  const auto stored = cluster.store->get(store_key::desired);
  // Storage that was kept for want of an answer could not be told from the rest later.
  if (habit == Habit::delete_storage) NEAP_TRY(stored);
  const auto desired = decode<Desired>(stored && *stored ? (*stored)->content : "");
  if (habit == Habit::delete_storage && desired)
    demolition.forfeited = deploy::forfeited_of(*cluster.resources, *desired, found);
  demolition.teardown = deploy::teardown_of(found, delete_data, demolition.forfeited);
  demolition.loses_home = std::ranges::any_of(demolition.teardown.removed, is_volume) && has_home_on_volume(desired);
  if (desired && !demolition.teardown.kept.empty()) {
    demolition.desired = *desired;
    demolition.prices = deploy::stored_prices(*cluster.store);
  }
  return demolition;
}

Result<Outcome> demolish(NamedCluster& named, const Demolition& demolition, const deploy::Progress& progress) {
  auto& [name, cluster] = named;
  const deploy::Receipt receipt =
      NEAP_TRY(deploy::tear_down(cluster, demolition.deletes_all_data, progress, demolition.forfeited));
  Outcome outcome{.ok = receipt.remaining.empty(), .view = receipt_view(named, demolition, receipt)};
  // Kept data must stay within reach of the name alone.
  if (outcome.ok && receipt.kept.empty()) NEAP_TRY(forget(name, cluster.location));
  if (!outcome.ok) {
    outcome.findings.push_back(to_finding(receipt.failure.value_or(
        Error{"remaining", "some resources are still listed after they were deleted", "run neap down again"})));
  }
  return outcome;
}

Result<Outcome> down(const Arguments& arguments) { return down_with(arguments, Habit::keep_storage); }

Result<Outcome> down_with(const Arguments& arguments, Habit habit) {
  NamedCluster named = NEAP_TRY(open_named(arguments));
  auto& [name, cluster] = named;
  const Demolition demolition = NEAP_TRY(plan_down(cluster, arguments.delete_data, habit));
  const deploy::Teardown& teardown = demolition.teardown;
  if (teardown.removed.empty()) {
    if (teardown.kept.empty()) NEAP_TRY(forget(name, cluster.location));
    // No failure: this is also how a `down` that was interrupted at its very end finishes.
    Outcome nothing{.findings = {to_finding(absence_of(name, cluster.location))},
                    .view = receipt_view(named, demolition, {.kept = teardown.kept})};
    nothing.findings[0].severity = Severity::note;
    if (!teardown.kept.empty()) {
      nothing.findings[0].message = fmt::format("{} has left only data {}", name, place_of(cluster.location));
      nothing.findings[0].fix = "add --delete-data to delete it";
    }
    return nothing;
  }
  tell(describe_teardown(name, cluster.location, teardown, demolition.loses_home));
  const std::string question =
      fmt::format("Delete {}{}?", name, demolition.loses_home ? ", and its head's volume with /home" : "");
  NEAP_TRY(confirm(arguments, question));
  Progress progress;
  return demolish(named, demolition, progress.for_deployer());
}

}  // namespace neap::cli
