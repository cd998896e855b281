#include "sim/specs.h"

namespace neap::sim {
namespace {

void choose_counts(Nodeset& nodeset, Dice& dice) {
  nodeset.static_nodes.count = dice.between(0, 2);
  nodeset.dynamic_nodes.count = dice.between(nodeset.static_nodes.count == 0 ? 1 : 0, 3);
}

void choose_type(Nodeset& nodeset, Dice& dice) {
  const int size = dice.between(1, 2);
  nodeset.machine.instance_types = {fmt::format("c{}.{}xlarge", dice.between(5, 6), size)};
  nodeset.shape = {.vcpus = 4 * size, .memory_mib = 8192 * size};
}

void choose_script(Machine& machine, Dice& dice) {
  const Script script{.source = "setup.sh", .digest = std::to_string(dice.between(1, 2))};
  machine.actions.on_configured.assign(dice.between(0, 1), script);
}

Partition random_partition(const std::string& name, Dice& dice) {
  Partition partition{.name = name};
  for (const std::string resource : {"a", "b"}) {
    if (!partition.nodesets.empty() && dice.one_in(2)) continue;
    Nodeset& nodeset =
        partition.nodesets.emplace_back(Nodeset{.name = resource,
                                                .static_nodes = {.prefix = fmt::format("{}-st-{}-", name, resource)},
                                                .dynamic_nodes = {.prefix = fmt::format("{}-dy-{}-", name, resource)}});
    choose_counts(nodeset, dice);
    choose_type(nodeset, dice);
    choose_script(nodeset.machine, dice);
  }
  return partition;
}

void choose_pools(Spec& spec, Dice& dice) {
  spec.login_pools.clear();
  if (dice.one_in(2)) return;
  choose_script(
      spec.login_pools.emplace_back(LoginPool{.name = "login", .count = dice.between(0, 2), .grace = 3min}).machine,
      dice);
}

void change_one_thing(Spec& spec, Dice& dice) {
  auto& partitions = spec.scheduling.partitions;
  Partition& partition = dice.one_of(partitions);
  Nodeset& nodeset = dice.one_of(partition.nodesets);
  switch (dice.between(1, 11)) {
    case 1: return choose_counts(nodeset, dice);
    case 2: return choose_type(nodeset, dice);
    case 3: return choose_script(nodeset.machine, dice);
    case 4: return choose_pools(spec, dice);
    case 5: partition.settings = {{"MaxTime", std::to_string(dice.between(60, 62))}}; return;
    case 6: spec.scheduling.settings = {{{"MaxJobCount", std::to_string(dice.between(100, 102))}}}; return;
    case 7: nodeset.machine.aws.tags["team"] = std::to_string(dice.between(1, 2)); return;
    case 8: spec.mounts.assign(spec.mounts.empty() ? 1 : 0, {.name = "s", .path = "/s", .kind = "efs"}); return;
    case 9: nodeset.settings = {{"Weight", "5"}}; return;
    case 10: partition = random_partition(partition.name, dice); return;
    default: partitions.resize(partitions.size() == 1 ? 2 : 1, random_partition("q", dice));
  }
}

}  // namespace

Spec random_spec(Dice& dice) {
  Spec spec{.name = ClusterName("sim"),
            .scheduling = {.partitions = {random_partition("p", dice)}, .idle_time = 1min, .boot_timeout = 3min}};
  if (dice.one_in(2)) spec.scheduling.partitions.push_back(random_partition("q", dice));
  choose_pools(spec, dice);
  spec.scaling = static_cast<Scaling>(dice.between(0, 2));
  if (dice.one_in(5)) spec.hold_failed_nodes = 2min;
  return spec;
}

Spec changed_spec(const Spec& spec, Dice& dice) {
  Spec next = dice.one_in(4) ? random_spec(dice) : spec;
  next.scheduling.idle_time = spec.scheduling.idle_time;
  for (int changes = dice.between(1, 3); changes > 0; --changes) change_one_thing(next, dice);
  return next;
}

}  // namespace neap::sim
