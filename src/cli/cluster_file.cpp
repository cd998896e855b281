#include "cli/cluster_file.h"

#include <algorithm>

#include "cli/scripts.h"
#include "formats/reading.h"

namespace neap::cli {
namespace {

constexpr std::size_t largest_file = std::size_t{8} << 20;

// What can be told offline. A cloud is asked for the true shapes at `up`.
void check_instance_types(ProviderKind provider, formats::Reading& reading) {
  for (const auto& [type, place] : reading.instance_types) {
    const auto known = provider::ec2_shape(type);
    if (!known) {
      reading.findings.push_back({.code = "unknown_instance_type",
                                  .message = fmt::format("{} is not an EC2 instance type", type),
                                  .fix = "write a family and a size, such as c5.xlarge",
                                  .place = place});
      continue;
    }
    if (!known->estimated || provider != ProviderKind::local) continue;
    reading.findings.push_back(
        {.code = "estimated_shape",
         .severity = Severity::warning,
         .message = fmt::format("neap does not know the family of {}, so a local node gets {} vCPUs, {} MiB and no GPU",
                                type, known->shape.vcpus, known->shape.memory_mib),
         .fix = "check the spelling; if it is right, CustomSlurmSettings can give the node another size",
         .place = place});
  }
}

void warn_of_shared_identity(Spec& spec, formats::Reading& reading) {
  const AwsIdentity& head = spec.head.aws.identity;
  const auto shares = [&](const Machine* other) {
    const AwsIdentity& theirs = other->aws.identity;
    return other != &spec.head && ((!head.role.empty() && theirs.role == head.role) ||
                                   (!head.profile.empty() && theirs.profile == head.profile));
  };
  if (std::ranges::none_of(machines_in(spec), shares)) return;
  reading.findings.push_back(
      {.code = "shared_identity",
       .severity = Severity::warning,
       .message = "other nodes have the head node's role, so any job can launch and terminate instances",
       .fix = "give the head node a role of its own"});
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
    if (!arguments.region.empty() && order.spec.provider == ProviderKind::aws) order.spec.aws.region = arguments.region;
    check_instance_types(order.spec.provider, reading);
    warn_of_shared_identity(order.spec, reading);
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
