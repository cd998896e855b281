#include "cli/cluster_file.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "cli/local_images.h"
#include "cli/scripts.h"
#include "cli/secrets.h"
#include "formats/price_file.h"
#include "formats/reading.h"
#include "provider/ec2_shapes.h"
#include "provider/gce_shapes.h"

namespace neap::cli {
namespace {

// Every family that neap knows has a shape for its whole host.
bool has_known_family(std::string_view ec2_type) {
  const auto host = provider::ec2_shape(fmt::format("{}.metal", split(ec2_type, '.')[0]));
  return host && !host->estimated;
}

// What can be told offline. A cloud is asked for the true shapes at `up`.
void check_instance_types(const Spec& spec, formats::Reading& reading) {
  const bool is_google = reading.format == "toolkit";
  for (const auto& [type, place] : reading.instance_types) {
    const auto known = is_google ? provider::gce_shape(type) : provider::ec2_shape(type);
    // As AWS's own documentation writes it.
    if (!known && equal_ignoring_case(type, "string")) {
      reading.findings.push_back(
          {.code = "unknown_instance_type",
           .severity = Severity::warning,
           .message = fmt::format("{} is a placeholder for an instance type, which up will refuse", type),
           .fix = "replace it with the real value",
           .place = place});
      continue;
    }
    const bool has_bad_size = !is_google && has_known_family(type);
    if (!known) {
      reading.findings.push_back(
          {.code = "unknown_instance_type",
           .message =
               fmt::format("{} is not {}", type, is_google ? "a Compute Engine machine type" : "an EC2 instance type"),
           .fix = has_bad_size
                      ? fmt::format("after '{}.', write a size such as large, xlarge or 4xlarge", split(type, '.')[0])
                      : fmt::format("write a family and a size, such as {}", is_google ? "n2-standard-4" : "c5.xlarge"),
           .place = place});
      continue;
    }
    if (!known->estimated || spec.provider != ProviderKind::local) continue;
    reading.findings.push_back(
        {.code = "estimated_shape",
         .severity = Severity::warning,
         .message = fmt::format("neap {} {}, so a local node gets {} vCPUs, {} MiB and {}",
                                has_bad_size ? "knows the family but not the size of" : "does not know the family of",
                                type, known->shape.vcpus, known->shape.memory_mib,
                                known->shape.gpus == 0 ? "no GPU" : counted(known->shape.gpus, "GPU")),
         .fix = fmt::format("check the spelling; if it is right, {} can give the node another size",
                            is_google ? "node_conf" : "CustomSlurmSettings"),
         .place = place});
  }
}

void warn_of_shared_identity(Spec& spec, formats::Reading& reading) {
  const AwsIdentity& head = spec.head.aws.identity;
  const std::string& account = spec.head.gcp.account;
  const auto shares = [&](const Machine* other) {
    const AwsIdentity& theirs = other->aws.identity;
    return other != &spec.head &&
           ((!account.empty() && other->gcp.account == account) || (!head.role.empty() && theirs.role == head.role) ||
            (!head.profile.empty() && theirs.profile == head.profile));
  };
  if (std::ranges::none_of(machines_in(spec), shares)) return;
  const auto* const noun = account.empty() ? "role" : "service account";
  reading.findings.push_back(
      {.code = "shared_identity",
       .severity = Severity::warning,
       .message =
           fmt::format("other nodes have the head node's {}, so any job can launch and terminate instances", noun),
       .fix = fmt::format("give the head node a {} of its own", noun)});
}

void check_place_flags(const Arguments& arguments, const Spec& spec, formats::Reading& reading) {
  if (spec.provider != ProviderKind::gcp || arguments.region.empty() || arguments.region == spec.gcp.region) return;
  reading.findings.push_back(
      {.code = "wrong_region",
       .message = fmt::format("the blueprint's cluster is in {}, not in {}", spec.gcp.region, arguments.region),
       .fix = "leave --region out, and move it with --vars region=...,zone=..."});
}

void locate_image(Spec& spec, const Path& folder, formats::Reading& reading) {
  if (spec.local.image.empty()) return;
  spec.local.image = (folder / spec.local.image).lexically_normal();
  std::error_code why;
  if (spec.provider != ProviderKind::local || is_directory(Path(spec.local.image), why)) return;
  reading.findings.push_back(
      {.code = "missing_image",
       .severity = Severity::warning,
       .message = fmt::format("the image {} is not a directory", spec.local.image),
       .fix = "name a root directory with Slurm, or remove the key to use this machine's programs",
       .place = reading.local_image});
}

// So that one run shows every error, a file that gives no spec still has its machine types and scripts looked up.
void add_errors_of_lookups(const ScriptSources& sources, formats::Reading& reading) {
  std::vector<Finding> findings = std::exchange(reading.findings, {});
  std::set<std::optional<Place>> taken;
  for (const Finding& finding : findings) taken.insert(finding.place);
  deploy::Order unused;
  check_instance_types(unused.spec, reading);
  gather_scripts(unused, sources, reading);
  for (Finding& finding : reading.findings) {
    if (finding.severity == Severity::error && !taken.contains(finding.place)) findings.push_back(std::move(finding));
  }
  reading.findings = std::move(findings);
}

Prices given_prices(const std::string& path, std::vector<Finding>& findings) {
  if (path.empty()) return {};
  const auto content = read_file(path, largest_file);
  if (!content) {
    findings.push_back(to_finding({content.error().code, content.error().cause, "give --prices a file of prices"}));
    return {};
  }
  formats::PriceFile file = formats::read_price_file(path, *content);
  std::ranges::move(file.findings, std::back_inserter(findings));
  return std::move(file.prices);
}

// A file may be checked as a template, or far from what it names, but cannot be started so.
void require_completeness(std::vector<Finding>& findings) {
  for (Finding& finding : findings) {
    if (finding.code == "missing_script" || finding.code == "missing_image" || finding.code == "unknown_instance_type")
      finding.severity = Severity::error;
  }
}

}  // namespace

Result<formats::Extras> extras_for(const Arguments& arguments, const Path& folder) {
  const std::string& deployment = arguments.deployment_file;
  std::vector<std::string> vars = arguments.vars;
  if (!arguments.project.empty()) vars.push_back("project_id=" + arguments.project);
  return formats::Extras{
      .vars = std::move(vars),
      .deployment_path = deployment,
      .deployment = deployment.empty() ? "" : NEAP_TRY(read_file(deployment, largest_file)),
      .skip_scripts = arguments.skip_scripts,
      .read_file = [folder](const std::string& path) { return read_named_file(folder / path, largest_file); },
      .shape_of =
          [](std::string_view type) { return provider::gce_shape(type).value_or(provider::KnownShape{}).shape; }};
}

ClusterFile interpret(const Arguments& arguments, std::string_view content, const FileReader& reader) {
  std::error_code unknown;
  const Path folder = absolute(Path(arguments.file), unknown).parent_path();
  auto extras = extras_for(arguments, folder);
  if (!extras) return {.findings = {to_finding(extras.error())}};
  if (reader) extras->read_file = reader;
  formats::Reading reading = formats::read_cluster(arguments.file, content, arguments.provider, *extras);
  if (reading.format == formats::image_format && arguments.verb != Verb::check) {
    reading.findings.push_back({.code = "not_a_cluster_file",
                                .message = fmt::format("{} describes an image, not a cluster", arguments.file),
                                .fix = "name the file that has HeadNode and Scheduling, or run neap image build"});
  }
  ClusterFile file{.format = reading.format, .places = reading.cloud_ids};
  file.places.insert(reading.instance_types.begin(), reading.instance_types.end());
  ScriptSources sources{.folder = folder, .maps = arguments.maps, .skip = arguments.skip_scripts};
  if (!reading.spec) add_errors_of_lookups(sources, reading);
  if (reading.spec) {
    deploy::Order& order = file.order.emplace(deploy::Order{.spec = *std::move(reading.spec)});
    if (const auto located = locate_built_images(order.spec, reading); !located)
      reading.findings.push_back(to_finding(located.error()));
    locate_image(order.spec, folder, reading);
    if (!arguments.region.empty() && order.spec.provider == ProviderKind::aws) order.spec.aws.region = arguments.region;
    check_instance_types(order.spec, reading);
    warn_of_shared_identity(order.spec, reading);
    sources.maps = gather_secrets(order, std::move(sources.maps), reading);
    gather_scripts(order, sources, reading);
    check_place_flags(arguments, order.spec, reading);
  }
  Prices prices = given_prices(arguments.price_file, reading.findings);
  if (file.order) file.order->prices = std::move(prices);
  file.findings = std::move(reading.findings);
  if (arguments.verb != Verb::check) require_completeness(file.findings);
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
