#include "cli/cluster_file.h"

#include <algorithm>

#include "cli/scripts.h"
#include "formats/reading.h"

namespace neap::cli {
namespace {

constexpr std::size_t largest_file = std::size_t{8} << 20;

// Any of a nodeset's types may come, so it promises only what all of them have.
Shape least_of(const Shape& a, const Shape& b) {
  Shape least = a.gpus <= b.gpus ? a : b;
  least.vcpus = std::min(a.vcpus, b.vcpus);
  least.threads_per_core = std::max(a.threads_per_core, b.threads_per_core);
  least.memory_mib = std::min(a.memory_mib, b.memory_mib);
  return least;
}

void resolve_shapes(Spec& spec, formats::Reading& reading) {
  std::map<std::string, Shape> shapes;
  for (const auto& [type, place] : reading.instance_types) {
    const auto known = provider::ec2_shape(type);
    if (!known) {
      reading.findings.push_back({.code = "unknown_instance_type",
                                  .message = fmt::format("{} is not an EC2 instance type", type),
                                  .fix = "write a family and a size, such as c5.xlarge",
                                  .place = place});
      continue;
    }
    shapes[type] = known->shape;
    if (!known->estimated) continue;
    reading.findings.push_back(
        {.code = "estimated_shape",
         .severity = Severity::warning,
         .message = fmt::format("neap does not know the family of {}, so a local node gets {} vCPUs, {} MiB and no GPU",
                                type, known->shape.vcpus, known->shape.memory_mib),
         .fix = "check the spelling; if it is right, CustomSlurmSettings can give the node another size",
         .place = place});
  }
  for (auto& partition : spec.scheduling.partitions) {
    for (auto& nodeset : partition.nodesets) {
      const auto& types = nodeset.machine.instance_types;
      nodeset.shape = shapes[types.at(0)];
      for (const auto& type : types) nodeset.shape = least_of(nodeset.shape, shapes[type]);
    }
  }
}

}  // namespace

ClusterFile interpret(const Arguments& arguments, std::string_view content) {
  formats::Reading reading = formats::read_cluster(arguments.file, content, arguments.provider);
  ClusterFile file{.format = reading.format};
  if (reading.spec) {
    deploy::Order& order = file.order.emplace(deploy::Order{.spec = *reading.spec});
    std::error_code unknown;
    const Path folder = absolute(Path(arguments.file), unknown).parent_path();
    if (std::string& image = order.spec.local.image; !image.empty()) image = (folder / image).lexically_normal();
    resolve_shapes(order.spec, reading);
    gather_scripts(order, {.folder = folder, .maps = arguments.maps, .skip = arguments.skip_scripts}, reading);
    if (const auto available = provider::check_available(order.spec.provider); !available) {
      reading.findings.emplace_back(to_finding(available.error())).severity = Severity::warning;
    }
  }
  file.findings = std::move(reading.findings);
  std::ranges::sort(file.findings, {}, [](const Finding& each) {
    return std::tuple(!each.place, each.place, each.severity, each.message);
  });
  if (has_errors(file.findings)) file.order.reset();
  return file;
}

Result<ClusterFile> load_cluster_file(const Arguments& arguments) {
  return interpret(arguments, NEAP_TRY(read_file(arguments.file, largest_file)));
}

}  // namespace neap::cli
