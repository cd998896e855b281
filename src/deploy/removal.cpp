#include "deploy/removal.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "base/parallel.h"

namespace neap::deploy {
namespace {

using provider::Cluster;
using provider::Found;

constexpr Duration longest_teardown = 20min;

Result<> remove_nodes(Cluster& cluster, std::span<const Found> nodes) {
  std::vector<InstanceId> ids;
  for (const auto& node : nodes) ids.emplace_back(node.id);
  NEAP_TRY(cluster.instances->terminate(ids));
  const std::set<InstanceId> doomed(ids.begin(), ids.end());
  const auto lingers = [&](const provider::Instance& each) {
    return doomed.contains(each.id) && each.state != provider::InstanceState::terminated;
  };
  const auto gone = [&] {
    const auto listed = cluster.instances->list({});
    return listed && std::ranges::none_of(*listed, lingers);
  };
  if (wait_until(gone, Deadline(longest_teardown), 50ms + cluster.pace.urgent, 2ms + cluster.pace.urgent / 4))
    return {};
  return fail("timeout", fmt::format("some nodes have not ended after {}", format_duration(longest_teardown)),
              "run neap down again");
}

// The controller may launch more until its head is gone, so this lists again until there is nothing left to remove.
Result<> sweep(Cluster& cluster, bool delete_data, const std::set<provider::ResourceKey>& forfeited,
               const Progress& progress, Receipt& receipt) {
  std::vector<Found> found = NEAP_TRY(cluster.resources->find());
  std::unique_ptr<Lease> lease;
  if (std::ranges::count(found, provider::store_resource, &Found::key) > 0) {
    auto taken = Lease::take(*cluster.store, ClusterState::deleting);
    // A full disk or a broken store must not keep anyone from deleting.
    if (!taken && taken.error().code == "busy") return Failure(taken.error());
    if (taken) lease = *std::move(taken);
  }
  const auto is_store = [](const Found& each) { return each.key == provider::store_resource; };
  const Deadline deadline(longest_teardown);
  // What an interrupted run or the controller made last may not be listed yet.
  Deadline settled(cluster.pace.lag);
  bool trusted = settled.passed();
  while (!deadline.passed()) {
    auto doomed = teardown_of(found, delete_data, forfeited).removed;
    if (trusted && doomed.empty()) break;
    if (trusted && std::ranges::all_of(doomed, is_store)) {
      lease.reset();
    } else {
      std::erase_if(doomed, is_store);
    }
    const bool has_launcher = std::ranges::count(doomed, provider::head_resource, &Found::key) > 0;
    if (has_launcher) std::erase_if(doomed, [](const Found& each) { return each.key != provider::head_resource; });
    const auto removed = remove_all(cluster, doomed, lease.get(), progress, receipt.deleted);
    // What holds it may be a resource that the next listing shows.
    if (!removed && (removed.error().code != "in_use" || deadline.passed())) return removed;
    if (has_launcher) settled = Deadline(cluster.pace.lag);
    if (doomed.empty()) std::this_thread::sleep_for(settled.left());
    trusted = settled.passed();
    found = NEAP_TRY(cluster.resources->find());
  }
  return {};
}

}  // namespace

Result<> remove_all(Cluster& cluster, std::vector<Found> doomed, const Lease* lease, const Progress& progress,
                    std::vector<Found>& removed) {
  sort_for_removal(doomed);
  std::mutex mutex;
  for (auto next = doomed.begin(); next != doomed.end();) {
    std::vector<Task> tasks;
    std::vector<Found> nodes;
    const auto add_task = [&](const provider::ResourceKey& key, std::span<const Found> all, auto remove) {
      tasks.push_back({.run = [&, key, all, remove]() -> Result<> {
        if (lease != nullptr) NEAP_TRY(lease->check());
        progress.announce(Action::remove, key);
        NEAP_TRY(remove());
        const std::scoped_lock lock(mutex);
        for (const auto& each : all) {
          // A listing that lags shows a resource again.
          const auto is_same = [&](const Found& other) { return other.key == each.key && other.id == each.id; };
          if (std::ranges::none_of(removed, is_same)) removed.push_back(each);
        }
        return {};
      }});
    };
    for (const int stage = next->stage; next != doomed.end() && next->stage == stage; ++next) {
      if (next->nature == provider::Nature::node) {
        nodes.push_back(*next);
      } else {
        add_task(next->key, {next, 1}, [&cluster, next] { return cluster.resources->remove(*next); });
      }
    }
    if (!nodes.empty())
      add_task({.kind = "nodes", .name = "nodes"}, nodes, [&] { return remove_nodes(cluster, nodes); });
    NEAP_TRY(run_in_parallel(tasks));
  }
  return {};
}

Result<Receipt> tear_down(Cluster& cluster, bool delete_data, const Progress& progress,
                          const std::set<provider::ResourceKey>& forfeited) {
  Receipt receipt;
  if (const auto swept = sweep(cluster, delete_data, forfeited, progress, receipt); !swept)
    receipt.failure = swept.error();
  Teardown left = teardown_of(NEAP_TRY(cluster.resources->find()), delete_data, forfeited);
  receipt.kept = std::move(left.kept);
  receipt.remaining = std::move(left.removed);
  return receipt;
}

}  // namespace neap::deploy
