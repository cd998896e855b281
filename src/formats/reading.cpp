#include "formats/reading.h"

#include "formats/parallelcluster/aws.h"
#include "formats/parallelcluster/keys.h"
#include "formats/parallelcluster/node_rules.h"
#include "formats/parallelcluster/other_files.h"
#include "formats/parallelcluster/translate.h"
#include "formats/parallelcluster/validate.h"
#include "formats/yaml/parse.h"

namespace neap::formats {
namespace {

Reading read_parallelcluster(std::string_view content, std::optional<ProviderKind> provider, Report& report) {
  if (parallelcluster::refuse_version_2(content, report)) return {};
  const auto root = yaml::parse(content, report);
  if (!root || parallelcluster::refuse_other_yaml(*root, report)) return {};

  const parallelcluster::Setting file(parallelcluster::keys::cluster, *root);
  parallelcluster::validate(file, provider, report);
  parallelcluster::check_nodes(file, report);
  Reading reading = parallelcluster::translate(file, report);
  Spec& spec = *reading.spec;
  spec.provider = provider.value_or(spec.provider);
  parallelcluster::report_unhonoured(file, spec.provider, report);
  if (spec.provider == ProviderKind::aws) parallelcluster::add_aws_settings(file, spec, report);
  return reading;
}

}  // namespace

Reading read_cluster(const std::string& path, std::string_view content, std::optional<ProviderKind> provider) {
  Report report(path);
  Reading reading = read_parallelcluster(content, provider, report);
  reading.format = "parallelcluster";
  if (report.has_errors()) reading.spec.reset();
  reading.findings = std::move(report).in_file_order();
  return reading;
}

}  // namespace neap::formats
