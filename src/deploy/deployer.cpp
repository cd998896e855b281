#include "deploy/deployer.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "base/digest.h"
#include "base/parallel.h"
#include "deploy/health.h"
#include "deploy/lease.h"

namespace neap::deploy {
namespace {

using provider::Cluster;
using provider::Found;
using provider::Inventory;

constexpr Duration longest_teardown = 20min;

bool has_store(std::span<const Found> found) {
  return std::ranges::find(found, provider::store_resource, &Found::key) != found.end();
}

Result<std::optional<Desired>> stored_configuration(provider::ObjectStore& store) {
  const auto stored = NEAP_TRY(store.get(store_key::desired));
  if (!stored) return std::nullopt;
  const auto before = decode<Desired>(stored->content);
  if (!before && before.error().code == "newer_format") return Failure(before.error());
  return before ? std::optional(*before) : std::nullopt;  // a damaged one is written anew
}

// Any of a nodeset's types may come, so it promises only what all of them have.
Shape least_of(const Shape& a, const Shape& b) {
  Shape least = a.gpus <= b.gpus ? a : b;
  least.vcpus = std::min(a.vcpus, b.vcpus);
  least.threads_per_core = std::max(a.threads_per_core, b.threads_per_core);
  least.memory_mib = std::min(a.memory_mib, b.memory_mib);
  return least;
}

Result<> add_shapes(Spec& spec, provider::Catalogue& catalogue) {
  std::set<std::string> types;
  for (const Machine* machine : machines_in(spec))
    types.insert(machine->instance_types.begin(), machine->instance_types.end());
  const auto shapes = NEAP_TRY(catalogue.shapes_of(types));
  for (auto& partition : spec.scheduling.partitions) {
    for (auto& nodeset : partition.nodesets) {
      nodeset.shape = shapes.at(nodeset.machine.instance_types.at(0));
      for (const auto& type : nodeset.machine.instance_types) nodeset.shape = least_of(nodeset.shape, shapes.at(type));
    }
  }
  return {};
}

Result<Proposal> propose_for(Cluster& cluster, const Spec& resolved, std::vector<Found> found,
                             const std::optional<Desired>& before) {
  Proposal proposal{
      .desired = {.incarnation = incarnation_of(found).value_or(Incarnation(random_hex(12))), .spec = resolved},
      .found = std::move(found)};
  for (auto& each : proposal.found) {
    // A head that failed to boot would stay failed, although the cause may have passed.
    if (each.key == provider::head_resource && each.fault.empty() && has_failed_to_boot(cluster, InstanceId(each.id))) {
      each.fault = "it failed to boot";
    }
  }
  proposal.steps = steps_between(proposal.found, cluster.resources->graph(proposal.desired));
  if (!before)
    proposal.steps.push_back({.action = Action::create, .key = configuration, .reason = "it does not exist"});
  if (before && *before != proposal.desired) {
    proposal.steps.push_back(
        {.action = Action::update, .key = configuration, .reason = "the file or a script changed"});
  }
  return proposal;
}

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
    std::vector<Found> nodes;
    const auto add_task = [&](const provider::ResourceKey& key, std::span<const Found> all, auto remove) {
      tasks.push_back({.run = [&, key, all, remove]() -> Result<> {
        if (lease != nullptr) NEAP_TRY(lease->check());
        announce(Action::remove, key);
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

Result<> clear_the_way(Cluster& cluster, std::span<const Step> steps, const Lease& lease, const Announce& announce) {
  std::map<Action, std::vector<Found>> doomed;
  for (const auto& step : steps) {
    if (step.found) doomed[step.action].push_back(*step.found);
  }
  std::vector<Found> removed;
  NEAP_TRY(remove_all(cluster, doomed[Action::replace], &lease, announce, removed));
  sort_for_removal(doomed[Action::remove]);
  for (const auto& unneeded : doomed[Action::remove]) {
    // Nodes that the new head has yet to retire may hold it. Then it is left for the next `up` or `down`.
    const auto gone = remove_all(cluster, {unneeded}, &lease, announce, removed);
    if (!gone && gone.error().code != "in_use") return gone;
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
    if (step.key != provider::store_resource) announce(is_new ? Action::create : step.action, step.key);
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
  std::vector<Found> found = NEAP_TRY(cluster.resources->find());
  std::unique_ptr<Lease> lease;
  if (has_store(found)) {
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
    auto doomed = teardown_of(found, delete_data).removed;
    if (trusted && doomed.empty()) break;
    if (trusted && std::ranges::all_of(doomed, is_store)) {
      lease.reset();
    } else {
      std::erase_if(doomed, is_store);
    }
    const bool has_launcher = std::ranges::count(doomed, provider::head_resource, &Found::key) > 0;
    if (has_launcher) std::erase_if(doomed, [](const Found& each) { return each.key != provider::head_resource; });
    const auto removed = remove_all(cluster, doomed, lease.get(), announce, receipt.deleted);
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

Result<Proposal> propose(Cluster& cluster, Spec spec) {
  std::vector<Found> found;
  std::optional<Desired> before;
  const auto look = [&]() -> Result<> {
    found = NEAP_TRY(cluster.resources->find());
    return {};
  };
  const auto resolve = [&]() -> Result<> {
    before = NEAP_TRY(stored_configuration(*cluster.store));
    NEAP_TRY(add_shapes(spec, *cluster.catalogue));
    spec = NEAP_TRY(cluster.resources->resolve(spec, before ? std::optional(before->spec) : std::nullopt));
    return {};
  };
  NEAP_TRY(run_in_parallel({{.run = look}, {.run = resolve}}));
  return propose_for(cluster, spec, std::move(found), before);
}

Result<> converge(Cluster& cluster, const Order& order, const Proposal& proposal, const Announce& announce) {
  const bool is_new = !has_store(proposal.found);
  if (is_new) {
    const auto step = std::ranges::find(proposal.steps, provider::store_resource, &Step::key);
    announce(Action::create, step->key);
    NEAP_TRY(cluster.resources->create(*step->wanted, proposal.desired, {}));
  }
  const auto lease = NEAP_TRY(Lease::take(*cluster.store, is_new ? ClusterState::creating : ClusterState::updating));
  const Proposal fresh = NEAP_TRY(propose_for(cluster, proposal.desired.spec, NEAP_TRY(cluster.resources->find()),
                                              NEAP_TRY(stored_configuration(*cluster.store))));
  NEAP_TRY(clear_the_way(cluster, fresh.steps, *lease, announce));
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
