#include "deploy/deployer.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "base/digest.h"
#include "base/parallel.h"
#include "deploy/shapes.h"
#include "deploy/stored_prices.h"
#include "deploy/update.h"
#include "provider/programs.h"
#include "slurm/installation.h"

namespace neap::deploy {
namespace {

using provider::Cluster;
using provider::Found;
using provider::Inventory;

const provider::ResourceKey program_key{.kind = "program", .name = "neap"};

bool has_store(std::span<const Found> found) {
  return std::ranges::find(found, provider::store_resource, &Found::key) != found.end();
}

// A damaged configuration is written anew.
Result<std::optional<Health>> examine_if_there(Cluster& cluster, Asker asker) {
  auto health = examine(cluster, {}, asker);
  if (health) return *std::move(health);
  if (health.error().code == "no_such_cluster" || health.error().code == "bad_document") return std::nullopt;
  return Failure(health.error());
}

// The nodes that run now are upgraded before an update begins, so their programs are needed too.
Result<> add_programs(Desired& desired, const std::optional<Health>& health, const std::string& own) {
  auto needed = provider::architectures_in(desired.spec);
  if (health) needed.merge(provider::architectures_in(health->desired));
  for (const Architecture architecture : all_architectures) {
    std::string& digest = program_for(desired, architecture);
    if (needed.contains(architecture)) {
      digest = architecture == own_architecture ? own
                                                : NEAP_TRY(sha256_of_file(NEAP_TRY(provider::find_neap(architecture))));
    } else if (health) {
      digest = program_for(health->desired, architecture);
    }
  }
  return {};
}

bool replaces_head(std::span<const Step> steps) {
  return std::ranges::any_of(steps, [](const Step& step) {
    return step.key == provider::head_resource && (step.action == Action::create || step.action == Action::replace);
  });
}

// A head that failed to boot would stay failed, although the cause may have passed.
void mark_failed_head(std::vector<Found>& found, const std::optional<Health>& health) {
  if (!health || health->status.state != ClusterState::failed) return;
  for (auto& each : found) {
    if (each.key == provider::head_resource && each.fault.empty() && each.id == health->status.head.text())
      each.fault = "it failed to boot";
  }
}

// Of `wanted` it takes the spec and the programs.
Proposal propose_for(Cluster& cluster, const Desired& wanted, std::vector<Found> found, std::optional<Health> health) {
  mark_failed_head(found, health);
  Proposal proposal{.desired = {.incarnation = incarnation_of(found).value_or(Incarnation(random_hex(12))),
                                .spec = wanted.spec,
                                .program = wanted.program,
                                .arm64_program = wanted.arm64_program},
                    .found = std::move(found),
                    .before = std::move(health)};
  proposal.steps = steps_between(proposal.found, cluster.resources->graph(proposal.desired));
  if (!proposal.before) {
    proposal.steps.push_back({.action = Action::create, .key = configuration, .reason = "it does not exist"});
    return proposal;
  }
  const Desired& before = proposal.before->desired;
  const bool has_failed = std::ranges::count(proposal.before->status.findings, "update_failed", &Finding::code) > 0;
  Desired& desired = proposal.desired;
  desired.revision = before.revision + (before.spec != desired.spec || has_failed ? 1 : 0);
  desired.stopped = before.stopped;
  desired.starts = before.starts;
  if (before.program != desired.program || before.arm64_program != desired.arm64_program) {
    const auto differs = [&](Architecture each) { return program_for(before, each) != program_for(desired, each); };
    proposal.steps.push_back({.action = Action::update,
                              .key = program_key,
                              .reason = std::ranges::any_of(provider::architectures_in(before), differs)
                                            ? "the nodes run another build than this one; jobs go on"
                                            : "nodes of another architecture need theirs"});
  }
  if (before.revision != desired.revision || before.other || before.incarnation != desired.incarnation) {
    proposal.steps.push_back(
        {.action = Action::update,
         .key = configuration,
         .reason = before.spec != desired.spec ? "the file or a script changed" : "the last update did not finish"});
  }
  return proposal;
}

// The new head's Slurm must read the old one's state, and talk to every node that is up.
Result<> check_slurm_versions(Cluster& cluster, const Proposal& proposal) {
  if (!proposal.before || !replaces_head(proposal.steps) ||
      std::ranges::count(proposal.found, provider::volume_resource, &Found::key) == 0)
    return {};
  const auto next =
      slurm::parse_version(NEAP_TRY(cluster.catalogue->slurm_version(proposal.desired.spec)).value_or(""));
  // A head that failed has not touched the state for good; its own boot makes this check again.
  if (!next || proposal.before->status.state == ClusterState::failed) return {};
  std::set<std::string> running;
  for (const auto& node : proposal.before->status.nodes) running.insert(node.slurm);
  if (running.contains(""))
    running.insert(cluster.catalogue->slurm_version(proposal.before->desired.spec).value_or(std::nullopt).value_or(""));
  for (const auto& release : running) {
    if (const auto version = slurm::parse_version(release)) NEAP_TRY(slurm::check_upgrade(*version, *next));
  }
  return {};
}

Result<> write_programs(const Work& work, const Desired& stage, const std::optional<Health>& health) {
  provider::ObjectStore& store = *work.cluster.store;
  for (const Architecture architecture : all_architectures) {
    const std::string& digest = program_for(stage, architecture);
    const std::string key = store_key::program(digest);
    if (health && program_for(health->desired, architecture) != digest) {
      work.progress.announce(Action::update, program_key);
    } else if (architecture == stage.spec.head.architecture ||  // whoever makes a head brings its own
               !provider::architectures_in(stage).contains(architecture) ||
               std::ranges::count(NEAP_TRY(store.list(store_key::programs)), key) > 0) {
      continue;
    }
    if (!digest.empty()) NEAP_TRY(store.put(key, NEAP_TRY(read_file(NEAP_TRY(provider::find_neap(architecture))))));
  }
  return {};
}

// The spec goes last: once it is there, so are its scripts and its program.
Result<> write_configuration(const Work& work, const Desired& stage, const std::optional<Health>& health) {
  if (health && health->desired == stage) return {};
  provider::ObjectStore& store = *work.cluster.store;
  NEAP_TRY(work.lease.check());
  const bool is_new = !health || health->desired.spec != stage.spec;
  if (is_new) work.progress.announce(health ? Action::update : Action::create, configuration);
  if (is_new || !stage.trial.empty()) {
    for (const auto& [digest, content] : work.order.scripts) NEAP_TRY(store.put(store_key::script(digest), content));
  }
  NEAP_TRY(write_programs(work, stage, health));
  return store.put(store_key::desired, encode(stage));
}

Result<> remove_found(const Work& work, std::span<const Step> steps, Action action) {
  std::vector<Found> doomed;
  for (const auto& step : steps) {
    if (step.found && step.action == action) doomed.push_back(*step.found);
  }
  std::vector<Found> removed;
  if (action == Action::replace) return remove_all(work.cluster, doomed, &work.lease, work.progress, removed);
  sort_for_removal(doomed);
  for (const auto& unneeded : doomed) {
    // Departing nodes may hold it. Then it is left for the next `up` or `down`.
    const auto gone = remove_all(work.cluster, {unneeded}, &work.lease, work.progress, removed);
    if (!gone && gone.error().code != "in_use") return gone;
  }
  return {};
}

Result<> make_all(Cluster& cluster, const Proposal& proposal, const Lease& lease, const Progress& progress) {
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
    if (step.key != provider::store_resource) progress.announce(is_new ? Action::create : step.action, step.key);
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

// Its controller answers, so an update can be proved first and undone.
bool is_serving(const Proposal& proposal) {
  if (!proposal.before || proposal.before->desired.incarnation != proposal.desired.incarnation) return false;
  const Status& status = proposal.before->status;
  const auto has_a_fault = [](const Found& each) { return each.key == provider::head_resource && !each.fault.empty(); };
  return !status.nodes.empty() && status.nodes.front().condition == "ready" &&
         std::ranges::none_of(proposal.found, has_a_fault) &&
         std::ranges::count(status.findings, "controller_silent", &Finding::code) == 0;
}

Result<> apply_steps(const Work& work, const Proposal& proposal, Scope scope) {
  NEAP_TRY(remove_found(work, proposal.steps, Action::replace));
  // A new head reads the store as it boots. One that runs must find its resources there before it hears of them.
  const bool writes_first = replaces_head(proposal.steps);
  if (writes_first) NEAP_TRY(write_configuration(work, proposal.desired, proposal.before));
  if (writes_first && scope == Scope::everything) NEAP_TRY(remove_found(work, proposal.steps, Action::remove));
  NEAP_TRY(make_all(work.cluster, proposal, work.lease, work.progress));
  if (writes_first) return {};
  NEAP_TRY(write_configuration(work, proposal.desired, proposal.before));
  return scope == Scope::everything ? remove_found(work, proposal.steps, Action::remove) : Result<>{};
}

}  // namespace

Result<Proposal> propose(Cluster& cluster, Spec spec) {
  std::vector<Found> found;
  std::optional<Health> health;
  std::string program;
  const auto look = [&]() -> Result<> {
    found = NEAP_TRY(cluster.resources->find());
    return {};
  };
  const auto resolve = [&]() -> Result<> {
    health = NEAP_TRY(examine_if_there(cluster, Asker::onlooker));
    const auto before = health ? std::optional(health->desired.spec) : std::nullopt;
    NEAP_TRY(cluster.catalogue->add_instance_types(spec, before));
    NEAP_TRY(add_shapes(spec, *cluster.catalogue));
    spec = NEAP_TRY(cluster.resources->resolve(spec, before));
    return {};
  };
  const auto identify = [&]() -> Result<> {
    program = NEAP_TRY(sha256_of_file(own_program));
    return {};
  };
  NEAP_TRY(run_in_parallel({{.run = look}, {.run = resolve}, {.run = identify}}));
  Desired wanted{.spec = std::move(spec)};
  NEAP_TRY(add_programs(wanted, health, program));
  Proposal proposal = propose_for(cluster, wanted, std::move(found), std::move(health));
  NEAP_TRY(check_slurm_versions(cluster, proposal));
  return proposal;
}

Result<> apply(const Work& work, const Desired& stage, Scope scope) {
  Proposal proposal{.desired = stage, .before = NEAP_TRY(examine_if_there(work.cluster, Asker::lease_holder))};
  if (scope == Scope::nothing) return write_configuration(work, stage, proposal.before);
  proposal.found = NEAP_TRY(work.cluster.resources->find());
  mark_failed_head(proposal.found, proposal.before);
  proposal.steps = steps_between(proposal.found, work.cluster.resources->graph(stage));
  // What only the old spec needs is not made again: it may no longer be valid in the cloud.
  const auto needed = work.cluster.resources->graph(work.goal);
  if (stage.other && (stage.spec == work.goal.spec || !stage.trial.empty())) {
    std::erase_if(proposal.steps, [&](const Step& step) {
      return step.action == Action::create && std::ranges::count(needed, step.key, &provider::Resource::key) == 0;
    });
  }
  return apply_steps(work, proposal, scope);
}

Result<Desired> converge(Cluster& cluster, const Order& order, const Proposal& proposal, const Progress& progress) {
  const bool is_new = !has_store(proposal.found);
  if (is_new) {
    const auto step = std::ranges::find(proposal.steps, provider::store_resource, &Step::key);
    progress.announce(Action::create, step->key);
    NEAP_TRY(cluster.resources->create(*step->wanted, proposal.desired, {}));
  }
  const auto lease = NEAP_TRY(Lease::take(*cluster.store, is_new ? ClusterState::creating : ClusterState::updating));
  if (progress.begun) NEAP_TRY(progress.begun());
  NEAP_TRY(store_prices(*cluster.store, order.prices));
  auto found = NEAP_TRY(cluster.resources->find());
  const Proposal fresh = propose_for(cluster, proposal.desired, std::move(found),
                                     NEAP_TRY(examine_if_there(cluster, Asker::lease_holder)));
  const Work work{cluster, order, fresh.desired, *lease, progress};
  if (is_serving(fresh)) return update(work, fresh.before->desired, fresh.desired, fresh.before->status);
  NEAP_TRY(apply_steps(work, fresh, Scope::everything));
  return fresh.desired;
}

}  // namespace neap::deploy
