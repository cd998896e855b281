#include "formats/reading.h"

#include "formats/cloud_ids.h"
#include "formats/parallelcluster/aws.h"
#include "formats/parallelcluster/image.h"
#include "formats/parallelcluster/keys.h"
#include "formats/parallelcluster/node_rules.h"
#include "formats/parallelcluster/other_files.h"
#include "formats/parallelcluster/rules.h"
#include "formats/parallelcluster/services.h"
#include "formats/parallelcluster/slurm_settings.h"
#include "formats/parallelcluster/spending.h"
#include "formats/parallelcluster/storage.h"
#include "formats/parallelcluster/translate.h"
#include "formats/parallelcluster/validate.h"
#include "formats/toolkit/blueprint.h"
#include "formats/toolkit/toolkit.h"
#include "formats/yaml/parse.h"
#include "formats/yaml/syntax_error.h"

namespace neap::formats {
namespace {

// By the words with which the cloud's checks name them.
void note_parts(const parallelcluster::Setting& file, const Report& report, std::map<std::string, Place>& places) {
  const auto note = [&](std::string_view title, const parallelcluster::Setting& part) {
    places.try_emplace(fmt::format("{}{}", title, part["Name"].text().value_or("")), report.place(part.position()));
  };
  for (const auto& pool : file["LoginNodes"]["Pools"].items()) note("the login pool ", pool);
  for (const auto& storage : file["SharedStorage"].items()) note("the storage ", storage);
  for (const auto& queue : file["Scheduling"]["SlurmQueues"].items()) {
    const std::string title = fmt::format("the compute resource {}/", queue["Name"].text().value_or(""));
    for (const auto& resource : queue["ComputeResources"].items()) note(title, resource);
  }
}

Reading read_parallelcluster(const yaml::Node& root, std::optional<ProviderKind> provider, Report& report) {
  if (parallelcluster::refuse_other_yaml(root, report)) return {};
  const parallelcluster::Setting file(parallelcluster::keys::cluster, root);
  // A file that is written for this machine has no subnets to name.
  const bool is_local = file["Neap"]["Provider"].text().value_or("local") == "local" &&
                        provider.value_or(ProviderKind::local) == ProviderKind::local;
  parallelcluster::validate(
      file, {.needs_networks = !is_local, .has_local_images = is_local || provider == ProviderKind::local}, report);
  if (!parallelcluster::fits_in_memory(file, report)) return {};
  parallelcluster::check_nodes(file, report);
  const parallelcluster::Rules rules(file, report);
  check_cluster_rules(rules);
  check_queue_rules(rules);
  check_storage_rules(rules);
  Reading reading = parallelcluster::translate(file, report);
  note_cloud_ids(root, report, reading.cloud_ids);
  if (provider.value_or(reading.spec->provider) == ProviderKind::aws) note_parts(file, report, reading.cloud_ids);
  Spec& spec = *reading.spec;
  spec.provider = provider.value_or(spec.provider);
  parallelcluster::report_unhonoured(file, spec.provider, report);
  if (spec.provider == ProviderKind::local) {
    parallelcluster::use_stand_in_types(file, spec, report);
    parallelcluster::leave_out_unrehearsed(file["Scheduling"]["SlurmSettings"], spec.scheduling.settings, report);
    parallelcluster::note_unrehearsed_snapshots(file["SharedStorage"], report);
    parallelcluster::name_local_images(file, reading, report);
    spec.aws.region = file["Region"].text().value_or("");  // for the nodes' scripts
  }
  if (spec.provider == ProviderKind::gcp) {
    report.error(root.position,
                 {"wrong_provider", "a ParallelCluster file describes AWS's machines, so it cannot run on Google Cloud",
                  "use --provider local, or describe the cluster in a Cluster Toolkit blueprint"});
  }
  if (spec.provider == ProviderKind::aws) parallelcluster::add_aws_settings(file, spec, report);
  parallelcluster::read_spending(file["Neap"], spec, report);
  return reading;
}

// A blueprint may have the same Neap section as a file of the native format.
Reading read_toolkit(const yaml::Node& root, std::optional<ProviderKind> provider, const Extras& extras,
                     Report& report) {
  yaml::Node own{.kind = yaml::Kind::map};
  if (const yaml::Entry* const entry = root.find("Neap")) own.entries.push_back(*entry);
  const parallelcluster::Setting file(parallelcluster::keys::blueprint, own);
  parallelcluster::validate(file, {.needs_networks = false}, report);
  Reading reading{.format = "toolkit", .spec = Spec{}};
  parallelcluster::read_own_settings(file["Neap"], reading, report);
  if (!file["Neap"]["Provider"].is_set()) reading.spec->provider = ProviderKind::gcp;
  reading.spec->provider = provider.value_or(reading.spec->provider);
  reading.spec->scheduling.accounting = {.keeper = Bookkeeper::head, .is_implied = true};
  parallelcluster::read_own_services(file["Neap"], reading, report);
  toolkit::read_toolkit(root, extras, reading, report);
  parallelcluster::read_spending(file["Neap"], *reading.spec, report);
  return reading;
}

Reading read_any(std::string_view content, std::optional<ProviderKind> provider, const Extras& extras, Report& report) {
  if (parallelcluster::refuse_version_2(content, report)) return {};
  const auto root = yaml::parse(content, report);
  if (!root) return {};
  if (toolkit::is_blueprint(*root)) return read_toolkit(*root, provider, extras, report);
  if (!extras.vars.empty() || !extras.deployment_path.empty()) {
    report.warning(root->position,
                   {"unused_variable", "--vars and --deployment-file have no effect: this file is not a blueprint",
                    "leave them out"});
  }
  if (!parallelcluster::is_image_file(*root)) return read_parallelcluster(*root, provider, report);
  parallelcluster::read_image_file(*root, provider, report);
  return {.format = std::string(image_format), .spec = Spec{}};
}

}  // namespace

Reading read_cluster(const std::string& path, std::string_view content, std::optional<ProviderKind> provider,
                     const Extras& extras) {
  Report report(path);
  Reading reading = read_any(content, provider, extras, report);
  if (report.has_errors()) {
    reading.spec.reset();
    yaml::report_pasted_marks(content.substr(0, yaml::most_bytes), report);
  }
  reading.findings = std::move(report).in_file_order();
  return reading;
}

}  // namespace neap::formats
