#include "deploy/deployer.h"

#include <algorithm>
#include <mutex>

#include "base/digest.h"
#include "deploy/health.h"
#include "deploy/lease.h"
#include "deploy/parallel.h"

namespace neap::deploy {
namespace {

using provider::Cluster;
using provider::Found;
using provider::Inventory;

bool has_store(std::span<const Found> found) {
  return std::ranges::find(found, provider::store_resource, &Found::key) != found.end();
}

Result<std::optional<Step>> configuration_step(provider::ObjectStore& store, const Desired& desired) {
  const auto stored = NEAP_TRY(store.get(store_key::desired));
  if (!stored) return Step{.action = Action::create, .key = configuration, .reason = "it does not exist"};
  const auto before = decode<Desired>(stored->content);
  if (!before && before.error().code == "newer_format") return Failure(before.error());
  if (before && *before == desired) return std::nullopt;
  return Step{.action = Action::update, .key = configuration, .reason = "the file changed"};
}

// The spec goes last: once it is there, so are its scripts.
Result<> write_configuration(provider::ObjectStore& store, const Order& order, const Desired& desired) {
  for (const auto& [digest, content] : order.scripts) NEAP_TRY(store.put(store_key::script(digest), content));
  return store.put(store_key::desired, encode(desired));
}

// Stage by stage, and all of one stage at once. Adds to `removed` as it goes.
Result<> remove_all(Cluster& cluster, std::vector<Found> doomed, const Lease* lease, const Announce& announce,
                    std::vector<Found>& removed) {
  sort_for_removal(doomed);
  std::mutex mutex;
  for (auto next = doomed.begin(); next != doomed.end();) {
    std::vector<Task> tasks;
    for (const int stage = next->stage; next != doomed.end() && next->stage == stage; ++next) {
      tasks.push_back({.run = [&, &found = *next]() -> Result<> {
        if (lease != nullptr) NEAP_TRY(lease->check());
        announce(Action::remove, found.key);
        NEAP_TRY(cluster.resources->remove(found));
        const std::scoped_lock lock(mutex);
        removed.push_back(found);
        return {};
      }});
    }
    NEAP_TRY(run_in_parallel(tasks));
  }
  return {};
}

Result<> make_all(Cluster& cluster, const Proposal& proposal, const Lease& lease, const Announce& announce) {
  std::vector<const Step*> steps;
  Inventory made;
  for (const auto& found : proposal.found) {
    const auto is_removed = [&](const Step& step) { return step.action == Action::remove && step.found == found; };
    if (std::ranges::none_of(proposal.steps, is_removed)) made.emplace(found.key, found);
  }
  for (const auto& step : proposal.steps) {
    if (step.wanted) steps.push_back(&step);
  }
  std::mutex mutex;
  const auto make = [&](const Step& step) -> Result<> {
    NEAP_TRY(lease.check());
    const bool is_new = step.action == Action::create || step.action == Action::replace;
    announce(is_new ? Action::create : step.action, step.key);
    std::unique_lock lock(mutex);
    const Inventory known = made;
    lock.unlock();
    Found result = NEAP_TRY(is_new ? cluster.resources->create(*step.wanted, proposal.desired, known)
                                   : cluster.resources->update(*step.wanted, *step.found, proposal.desired, known));
    lock.lock();
    made.insert_or_assign(step.key, std::move(result));
    return {};
  };
  std::vector<Task> tasks;
  for (const Step* step : steps) {
    Task& task = tasks.emplace_back(Task{.run = [&make, step] { return make(*step); }});
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (std::ranges::count(step->wanted->needs, steps[i]->key) > 0) task.after.push_back(i);
    }
  }
  return run_in_parallel(tasks);
}

// The controller may launch more until its head is gone, so this lists again until there is nothing left to remove.
Result<> sweep(Cluster& cluster, bool delete_data, const Announce& announce, Receipt& receipt) {
  constexpr int most_rounds = 5;
  std::vector<Found> found = NEAP_TRY(cluster.resources->find());
  std::unique_ptr<Lease> lease;
  if (has_store(found)) {
    auto taken = Lease::take(*cluster.store, ClusterState::deleting);
    // A full disk or a broken store must not keep anyone from deleting.
    if (!taken && taken.error().code == "busy") return Failure(taken.error());
    if (taken) lease = *std::move(taken);
  }
  for (int round = 0; round < most_rounds; ++round) {
    auto doomed = teardown_of(found, delete_data).removed;
    if (doomed.empty()) break;
    if (doomed.front().key == provider::store_resource) {
      lease.reset();
    } else {
      std::erase_if(doomed, [](const Found& each) { return each.key == provider::store_resource; });
    }
    NEAP_TRY(remove_all(cluster, doomed, lease.get(), announce, receipt.deleted));
    found = NEAP_TRY(cluster.resources->find());
  }
  return {};
}

}  // namespace

Result<Proposal> propose(Cluster& cluster, const Spec& spec) {
  Proposal proposal{.found = NEAP_TRY(cluster.resources->find())};
  proposal.desired = {.incarnation = incarnation_of(proposal.found).value_or(Incarnation(random_hex(12))),
                      .spec = spec};
  for (auto& found : proposal.found) {
    // A head that failed to boot would stay failed, although the cause may have passed.
    if (found.key == provider::head_resource && found.fault.empty() &&
        has_failed_to_boot(cluster, InstanceId(found.id))) {
      found.fault = "it failed to boot";
    }
  }
  proposal.steps = steps_between(proposal.found, cluster.resources->graph(proposal.desired));
  if (auto step = NEAP_TRY(configuration_step(*cluster.store, proposal.desired)))
    proposal.steps.push_back(*std::move(step));
  return proposal;
}

Result<> converge(Cluster& cluster, const Order& order, const Proposal& proposal, const Announce& announce) {
  const bool is_new = !has_store(proposal.found);
  if (is_new) {
    const auto step = std::ranges::find(proposal.steps, provider::store_resource, &Step::key);
    announce(Action::create, step->key);
    NEAP_TRY(cluster.resources->create(*step->wanted, proposal.desired, {}));
  }
  const auto lease = NEAP_TRY(Lease::take(*cluster.store, is_new ? ClusterState::creating : ClusterState::updating));
  const Proposal fresh = NEAP_TRY(propose(cluster, order.spec));
  std::vector<Found> doomed;
  for (const auto& step : fresh.steps) {
    if (step.action == Action::remove || step.action == Action::replace) doomed.push_back(*step.found);
  }
  std::vector<Found> removed;
  NEAP_TRY(remove_all(cluster, doomed, lease.get(), announce, removed));
  if (const auto step = std::ranges::find(fresh.steps, configuration, &Step::key); step != fresh.steps.end()) {
    NEAP_TRY(lease->check());
    announce(step->action, step->key);
    NEAP_TRY(write_configuration(*cluster.store, order, fresh.desired));
  }
  return make_all(cluster, fresh, *lease, announce);
}

Result<Receipt> tear_down(Cluster& cluster, bool delete_data, const Announce& announce) {
  Receipt receipt;
  if (const auto swept = sweep(cluster, delete_data, announce, receipt); !swept) receipt.failure = swept.error();
  Teardown left = teardown_of(NEAP_TRY(cluster.resources->find()), delete_data);
  receipt.kept = std::move(left.kept);
  receipt.remaining = std::move(left.removed);
  return receipt;
}

}  // namespace neap::deploy
