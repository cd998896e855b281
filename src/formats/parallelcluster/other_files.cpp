#include "formats/parallelcluster/other_files.h"

#include <algorithm>

#include "base/text.h"
#include "formats/yaml/encoding.h"
#include "formats/yaml/parse.h"

namespace neap::formats::parallelcluster {
namespace {

struct OtherFile {
  std::string_view telltale_key;
  std::string_view what;
  std::string_view fix;
};

constexpr OtherFile other_files[] = {
    {"Resources", "a CloudFormation template",
     "copy its ClusterConfiguration into a file of its own, and fill in the parameters"},
    {"vars", "a Cluster Toolkit deployment file", "name its blueprint, and pass this file with --deployment-file"},
};

bool opens_version_2_section(std::string_view line) {
  constexpr std::string_view sections =
      "aws global aliases cluster vpc queue compute_resource scaling ebs efs fsx raid dcv cw_log dashboard";
  if (!line.starts_with('[') || !line.contains(']')) return false;
  const auto words = words_of(line.substr(1, line.find(']') - 1));
  return !words.empty() && std::ranges::count(words_of(sections), words.front()) > 0;
}

}  // namespace

bool refuse_version_2(std::string_view bytes, Report& report) {
  const std::string text = yaml::to_utf8(bytes.substr(0, yaml::most_bytes));
  int number = 0;
  for (const auto untrimmed : split(text, '\n')) {
    ++number;
    const auto line = trim(untrimmed);
    if (line.empty() || line.starts_with('#') || line.starts_with(';')) continue;
    if (!opens_version_2_section(line)) return false;
    report.error({number, 1},
                 {"parallelcluster_2", "this is a ParallelCluster 2 configuration (INI); neap reads version 3 (YAML)",
                  "convert it with pcluster3-config-converter, which comes with ParallelCluster 3"});
    return true;
  }
  return false;
}

bool refuse_other_yaml(const yaml::Node& root, Report& report) {
  if (const auto* const scheduling = root.find("Scheduling")) {
    const auto* const scheduler = scheduling->value.find("Scheduler");
    if (scheduler == nullptr || scheduler->value.text != "awsbatch") return false;
    report.error(
        scheduler->value.position,
        {"awsbatch",
         "this cluster uses awsbatch, which hands container jobs to the AWS Batch service; neap runs only Slurm",
         "write 'Scheduler: slurm' and turn AwsBatchQueues into SlurmQueues, or use AWS Batch directly"});
    return true;
  }
  if (root.kind != yaml::Kind::map) {
    report.error(root.position, {"not_a_cluster_file", "the file is plain text or a list, not 'Key: value' settings",
                                 "name a YAML file that has Image, HeadNode and Scheduling"});
    return true;
  }
  for (const auto& other : other_files) {
    const auto* const telltale = root.find(other.telltale_key);
    if (telltale == nullptr) continue;
    report.error(
        telltale->position,
        {"not_a_cluster_file", fmt::format("this is {}, not a ParallelCluster 3 cluster configuration", other.what),
         std::string(other.fix)});
    return true;
  }
  return false;
}

}  // namespace neap::formats::parallelcluster
