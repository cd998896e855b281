#include "deploy/shapes.h"

#include <algorithm>

namespace neap::deploy {
namespace {

// Any of a nodeset's types may come, so it promises only what all of them have.
Shape least_of(const Shape& a, const Shape& b) {
  Shape least = a.gpus <= b.gpus ? a : b;
  least.vcpus = std::min(a.vcpus, b.vcpus);
  least.threads_per_core = std::max(a.threads_per_core, b.threads_per_core);
  least.memory_mib = std::min(a.memory_mib, b.memory_mib);
  return least;
}

Result<> set_architecture(Machine& machine, const std::map<std::string, Shape>& shapes) {
  for (const auto& type : machine.instance_types) {
    const std::string& first = machine.instance_types.front();
    machine.architecture = shapes.at(first).architecture;
    if (shapes.at(type).architecture == machine.architecture) continue;
    return fail("wrong_architecture",
                fmt::format("{} is {} and {} is {}, so no image boots on both", first, name_of(machine.architecture),
                            type, name_of(shapes.at(type).architecture)),
                "give each architecture a compute resource of its own");
  }
  return {};
}

}  // namespace

Result<> add_shapes(Spec& spec, provider::Catalogue& catalogue) {
  std::set<std::string> types;
  for (const Machine* machine : machines_in(spec))
    types.insert(machine->instance_types.begin(), machine->instance_types.end());
  const auto shapes = NEAP_TRY(catalogue.shapes_of(types));
  for (Machine* machine : machines_in(spec)) NEAP_TRY(set_architecture(*machine, shapes));
  for (auto& partition : spec.scheduling.partitions) {
    for (auto& nodeset : partition.nodesets) {
      nodeset.shape = shapes.at(nodeset.machine.instance_types.at(0));
      for (const auto& type : nodeset.machine.instance_types) nodeset.shape = least_of(nodeset.shape, shapes.at(type));
      if (nodeset.attached_gpus == 0) continue;
      nodeset.shape.gpus = nodeset.attached_gpus;
      nodeset.shape.gpu_model = nodeset.attached_gpu_model;
    }
  }
  return {};
}

}  // namespace neap::deploy
