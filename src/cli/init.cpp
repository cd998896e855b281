#include "base/text.h"
#include "cli/cluster_file.h"
#include "cli/locate.h"
#include "cli/terminal.h"
#include "cli/verbs.h"

namespace neap::cli {
namespace {

constexpr auto cluster_template = R"(# A ParallelCluster 3 file. neap's own settings are under Neap.
Neap:
  Provider: local
Image:
  Os: ubuntu2404
HeadNode:
  InstanceType: t3.medium
Scheduling:
  Scheduler: slurm
  SlurmSettings:
    ScaledownIdletime: 10  # minutes before an idle node is released
  SlurmQueues:
    - Name: '{queue}'
      ComputeResources:
        - Name: nodes
          InstanceType: '{instance_type}'
          MinCount: {min_nodes}  # always up
          MaxCount: {max_nodes}  # the rest start when jobs need them
SharedStorage:
  - Name: shared
    StorageType: Ebs
    MountDir: /shared
)";

constexpr auto login_template = R"(LoginNodes:
  Pools:
    - Name: login
      Count: {}
      InstanceType: t3.medium
)";

class Interview {
 public:
  explicit Interview(bool asking) : asking_(asking) {}

  std::string text(const std::optional<std::string>& given, std::string_view question, const std::string& usual) const {
    std::string answer = given ? *given : asking_ ? ask(fmt::format("{} [{}]: ", question, usual)).value_or("") : "";
    return answer.empty() ? usual : answer;
  }

  int number(std::optional<int> given, std::string_view question, int usual) const {
    while (!given) {
      const auto answer = parse_integer(text(std::nullopt, question, std::to_string(usual)));
      if (answer && *answer >= 0 && *answer <= 1'000'000) return static_cast<int>(*answer);
      tell("Please give a whole number.\n");
    }
    return *given;
  }

 private:
  bool asking_;
};

std::string single_quoted(std::string_view text) { return fmt::format("{}", fmt::join(split(text, '\''), "''")); }

std::string compose(const InitAnswers& given, const Interview& interview) {
  const std::string queue = interview.text(given.queue, "Queue name", "batch");
  const std::string instance_type = interview.text(given.instance_type, "Instance type of its nodes", "c5.large");
  const int max_nodes = interview.number(given.max_nodes, "Most nodes", std::max(8, given.min_nodes.value_or(0)));
  const int min_nodes = interview.number(given.min_nodes, "Nodes that are always up", 0);
  const int login_nodes = interview.number(given.login_nodes, "Login nodes", 0);
  const std::string text = fmt::format(cluster_template, fmt::arg("queue", single_quoted(queue)),
                                       fmt::arg("instance_type", single_quoted(instance_type)),
                                       fmt::arg("min_nodes", min_nodes), fmt::arg("max_nodes", max_nodes));
  return login_nodes == 0 ? text : text + fmt::format(login_template, login_nodes);
}

}  // namespace

Result<Outcome> init(const Arguments& arguments) {
  if (arguments.provider.value_or(ProviderKind::local) != ProviderKind::local || !arguments.region.empty() ||
      !arguments.project.empty()) {
    return fail("unsupported", "init writes only files for a local cluster", "for AWS, start from examples/aws.yaml");
  }
  const std::string path = arguments.file.empty() ? "cluster.yaml" : arguments.file;
  if (auto name = to_cluster_name(Path(path).stem()); !name)
    return fail(name.error().code, name.error().cause, "choose another name for the file");
  if (path_exists(path))
    return fail("file_exists", fmt::format("{} exists already", path), "name another file, or remove it");
  const std::string content = compose(arguments.answers, Interview(can_ask() && !arguments.yes && !arguments.json));
  ClusterFile file = interpret({.file = path}, content);
  if (!file.order) {
    for (auto& finding : file.findings) finding.place.reset();  // the file is not written
    return failed(file.findings);
  }
  NEAP_TRY(write_atomically(path, content));
  return Outcome{.findings = file.findings, .view = WrittenView{.path = path}};
}

}  // namespace neap::cli
