#include "base/text.h"
#include "cli/cluster_file.h"
#include "cli/locate.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "provider/networks.h"

namespace neap::cli {
namespace {

constexpr auto cluster_template = R"(# A ParallelCluster 3 file. neap's own settings are under Neap.
{place}Image:
  Os: ubuntu2404
HeadNode:
  InstanceType: t3.medium
{head_network}Scheduling:
  Scheduler: slurm
  SlurmSettings:
    ScaledownIdletime: 10  # minutes before an idle node is released
  SlurmQueues:
    - Name: '{queue}'
{queue_network}      ComputeResources:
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
{})";

constexpr auto head_type = "t3.medium";

class Interview {
 public:
  explicit Interview(bool asking) : asking_(asking) {}
  bool is_asking() const { return asking_; }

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

struct Draft {
  std::string queue;
  std::string instance_type;
  int max_nodes = 0;
  int min_nodes = 0;
  int login_nodes = 0;
  // On AWS.
  std::string region;
  provider::Network network;
};

Draft draft_of(const InitAnswers& given, const Interview& interview) {
  return {.queue = interview.text(given.queue, "Queue name", "batch"),
          .instance_type = interview.text(given.instance_type, "Instance type of its nodes", "c5.large"),
          .max_nodes = interview.number(given.max_nodes, "Most nodes", std::max(8, given.min_nodes.value_or(0))),
          .min_nodes = interview.number(given.min_nodes, "Nodes that are always up", 0),
          .login_nodes = interview.number(given.login_nodes, "Login nodes", 0)};
}

std::string compose(const Draft& draft) {
  const bool is_local = draft.network.public_subnet.empty();
  const auto networking = [&](std::string_view indent, std::string_view form, const std::string& subnet) {
    const std::string value = fmt::format(fmt::runtime(form), single_quoted(subnet));
    return is_local ? "" : fmt::format("{0}Networking:\n{0}  {1}\n", indent, value);
  };
  const std::string place = is_local               ? "Neap:\n  Provider: local\n"
                            : draft.region.empty() ? ""
                                                   : fmt::format("Region: '{}'\n", single_quoted(draft.region));
  std::string text = fmt::format(
      cluster_template, fmt::arg("place", place),
      fmt::arg("head_network", networking("  ", "SubnetId: '{}'", draft.network.public_subnet)),
      fmt::arg("queue_network", networking("      ", "SubnetIds: ['{}']", draft.network.private_subnet)),
      fmt::arg("queue", single_quoted(draft.queue)), fmt::arg("instance_type", single_quoted(draft.instance_type)),
      fmt::arg("min_nodes", draft.min_nodes), fmt::arg("max_nodes", draft.max_nodes));
  if (draft.login_nodes == 0) return text;
  return text + fmt::format(login_template, draft.login_nodes,
                            networking("      ", "SubnetIds: ['{}']", draft.network.public_subnet));
}

// A subnet's id, or the kind of VPC to make. Empty for a local cluster.
Result<std::string> choose_network(const Arguments& arguments, const Interview& interview) {
  const InitAnswers& given = arguments.answers;
  const bool names_aws = !arguments.region.empty() || given.subnet || given.vpc || given.zone;
  const ProviderKind provider = arguments.provider.value_or(names_aws ? ProviderKind::aws : ProviderKind::local);
  if (provider == ProviderKind::gcp || !arguments.project.empty())
    return fail("unsupported", "init writes no blueprint", "for Google Cloud, start from examples/blueprint.yaml");
  if (provider == ProviderKind::local && !names_aws) return "";
  if (provider == ProviderKind::local)
    return fail("unsupported", "a local cluster has no region, subnet or VPC",
                "leave --provider local out, or those flags");
  std::string choice =
      interview.text(given.subnet ? given.subnet : given.vpc, "A subnet's id; or, for a new VPC, public or private",
                     interview.is_asking() ? "public" : "");
  if (choice.empty()) {
    return fail("no_subnet", "a cluster on AWS needs a subnet",
                "name one with --subnet, or have a VPC made with --vpc public or --vpc private");
  }
  return choice;
}

Result<> make_network(const Arguments& arguments, provider::NetworkOrder order, Draft& draft, WrittenView& view) {
  const auto networks =
      NEAP_TRY(provider::open_networks(NEAP_TRY(location_of(ProviderKind::aws, arguments.region, ""))));
  const provider::NetworkPlan plan = NEAP_TRY(networks->plan(std::move(order)));
  view.removal = fmt::format("neap leftovers{} --delete {}", flag_for(plan.location), plan.order.name);
  std::string text = fmt::format("Plan for the network {} in {}:\n", plan.order.name, plan.order.zone);
  for (const auto& key : plan.missing) text += fmt::format("  create  {}\n", label_of(key));
  if (plan.missing.empty()) text += "  use it as it is, and finish its routes if need be\n";
  if (plan.order.has_private_subnet) text += "AWS bills a NAT gateway by the hour, also while no cluster uses it.\n";
  tell(text);
  NEAP_TRY(confirm(arguments, "Go ahead?"));
  const Progress progress;
  auto network = networks->make(plan.order, [&](const auto& key) { progress.say("create " + label_of(key)); });
  if (!network)
    network.error().fix +=
        fmt::format(". The same command goes on from here; {} deletes what it has made", view.removal);
  draft.network = NEAP_TRY(std::move(network));
  draft.region = plan.location.region;
  view.made = draft.network.parts;
  return {};
}

}  // namespace

Result<Outcome> init(const Arguments& arguments) {
  WrittenView view{.path = arguments.file.empty() ? "cluster.yaml" : arguments.file};
  const std::string& path = view.path;
  const auto name = to_cluster_name(Path(path).stem());
  if (!name) return fail(name.error().code, name.error().cause, "choose another name for the file");
  if (path_exists(path))
    return fail("file_exists", fmt::format("{} exists already", path), "name another file, or remove it");
  const Interview interview(can_ask() && !arguments.yes && !arguments.json);
  const std::string network = NEAP_TRY(choose_network(arguments, interview));
  const bool makes_network = !arguments.answers.subnet && (network == "public" || network == "private");
  if (arguments.answers.zone && !makes_network)
    return fail("bad_value", "--zone is for a new VPC: a subnet has its zone already", "leave it out, or add --vpc");
  Draft draft = draft_of(arguments.answers, interview);
  draft.region = arguments.region;
  // The answers are checked before anything is made for them.
  draft.network.public_subnet = draft.network.private_subnet = makes_network ? "subnet-0123456789abcdef0" : network;
  ClusterFile file = interpret({.file = path}, compose(draft));
  if (!file.order) {
    for (auto& finding : file.findings) finding.place.reset();  // the file is not written
    return failed(file.findings);
  }
  if (makes_network) {
    NEAP_TRY(make_network(arguments,
                          {.name = name->text() + "-vpc",
                           .has_private_subnet = network == "private",
                           .zone = arguments.answers.zone.value_or(""),
                           .instance_types = {head_type, draft.instance_type}},
                          draft, view));
    file = interpret({.file = path}, compose(draft));
  }
  NEAP_TRY(write_atomically(path, compose(draft)));
  return Outcome{.findings = file.findings, .view = view};
}

}  // namespace neap::cli
