// The verbs of the compute fleet and of instances, and ssh.

#include "cli/pcluster/instances.h"

#include <algorithm>

#include "base/text.h"
#include "cli/lookup.h"
#include "cli/pcluster/ssh_words.h"
#include "cli/pcluster/target.h"
#include "cli/terminal.h"
#include "cli/verbs.h"

namespace neap::cli::pcluster {
namespace {

using provider::InstanceState;

constexpr std::string_view pool_prefix = "login:";

std::string_view state_word(InstanceState state) {
  return state == InstanceState::terminating ? "shutting-down" : name_of(state);
}

std::string_view node_type_of(const GroupName& group) {
  if (group == head_group) return "HeadNode";
  return group.text().starts_with(pool_prefix) ? "LoginNode" : "ComputeNode";
}

Result<std::vector<provider::Instance>> live_instances(Target& target) {
  auto instances = NEAP_TRY(target.cluster.instances->list({}));
  std::erase_if(instances, [](const provider::Instance& each) {
    return each.state == InstanceState::terminated || each.state == InstanceState::terminating;
  });
  std::ranges::sort(instances, {},
                    [](const auto& each) { return std::tuple(each.group != head_group, each.group, each.id); });
  return instances;
}

Failure not_serving(const Target& target, std::string_view what) {
  return bad_request(fmt::format("Cannot {} while stack is in {} status.", what, target.standing->stack_status()));
}

}  // namespace

Document instance_document(const provider::Instance& instance, const Spec& spec) {
  std::string type = instance.type;
  for (const Group& group : type.empty() ? groups_of(spec) : std::vector<Group>{}) {
    if (group.name == instance.group && !group.machine.instance_types.empty()) type = group.machine.instance_types[0];
  }
  Document document{{"launchTime", format_time(instance.launched)}, {"instanceId", instance.id.text()}};
  put_if_set(document, "publicIpAddress", instance.public_address.text());
  document["instanceType"] = type.empty() ? "unknown" : type;
  document["state"] = state_word(instance.state);
  put_if_set(document, "privateIpAddress", instance.address.text());
  return document;
}

Result<Reply> describe_cluster_instances(const Request& request) {
  Document list = Document::array();
  auto target = existing_target(request);
  // Scripts wait for this list to be empty after a deletion.
  if (!target && target.error().code == "no_such_cluster") return Reply{{{"instances", list}}};
  if (!target) return Failure(target.error());
  const Spec spec = target->seen.health ? target->seen.health->desired.spec : Spec{};
  for (const auto& instance : NEAP_TRY(live_instances(*target))) {
    const std::string& group = instance.group.text();
    const std::string_view type = node_type_of(instance.group);
    const std::string queue = type == "ComputeNode" ? group.substr(0, group.find('/')) : "";
    if (request.given.has("--node-type") && request.given.value("--node-type") != type) continue;
    if (request.given.has("--queue-name") && request.given.value("--queue-name") != queue) continue;
    Document document = instance_document(instance, spec);
    document["nodeType"] = type;
    put_if_set(document, "queueName", queue);
    if (type == "LoginNode") document["poolName"] = group.substr(pool_prefix.size());
    list.push_back(std::move(document));
  }
  return Reply{{{"instances", list}}};
}

Result<Reply> delete_cluster_instances(const Request& request) {
  auto target = existing_target(request);
  // Even a single instance would make it a cluster.
  if (!target && target.error().code == "no_such_cluster" && request.is_true("--force")) return Reply{};
  if (!target) return Failure(target.error());
  std::vector<InstanceId> ids;
  for (const auto& instance : NEAP_TRY(live_instances(*target))) {
    if (node_type_of(instance.group) == "ComputeNode") ids.push_back(instance.id);
  }
  if (!ids.empty()) NEAP_TRY(target->cluster.instances->terminate(ids));
  return Reply{};
}

Result<Reply> describe_compute_fleet(const Request& request) {
  Target target = NEAP_TRY(existing_target(request));
  Document document{{"status", fleet_status_of(target.seen)}};
  std::optional<Time> changed;
  if (target.seen.last.operation) changed = target.seen.last.operation->created;
  for (const Event& event : NEAP_TRY(events_of(target.cluster))) {
    if (!changed || event.code == "stopped" || event.code == "started") changed = event.at;
  }
  if (changed) document["lastStatusUpdatedTime"] = format_time(*changed);
  return Reply{document};
}

Result<Reply> update_compute_fleet(const Request& request) {
  const std::string status = request.given.value("--status");
  if (!status.ends_with("_REQUESTED"))
    return bad_request(
        "the update compute fleet status can only be set to `START_REQUESTED` or `STOP_REQUESTED` for Slurm clusters.");
  Target target = NEAP_TRY(existing_target(request));
  if (!target.seen.health || target.standing->deed == Deed::deletion || target.seen.last.is_running)
    return not_serving(target, "start or stop the compute fleet");
  NEAP_TRY(request_fleet(target.cluster, status == "STOP_REQUESTED"));
  return Reply{{{"status", status}, {"lastStatusUpdatedTime", format_time(now())}}};
}

Result<Reply> open_ssh(const Request& request) {
  Target target = NEAP_TRY(existing_target(request));
  const auto& health = target.seen.health;
  if (!health || health->status.nodes.empty() || health->status.nodes.front().role != Role::head)
    return not_serving(target, "connect to the head node");
  // A local cluster's client runs on its head, which has none of this machine's keys and needs none.
  const SshWords words =
      split_ssh_words(request.given.surplus, target.cluster.location.provider != ProviderKind::local);
  if (words.options != split_ssh_words(request.given.surplus, true).options)
    tell("note: a local cluster does not use -i; to act as another user, run: neap exec NAME --root -- su - USER\n");
  const Command command = NEAP_TRY(target.cluster.access->ssh({.node = health->status.nodes.front(),
                                                               .head = health->status.head,
                                                               .user = health->desired.spec.user,
                                                               .argv = words.command,
                                                               .ssh_options = words.options}));
  if (!request.is_true("--dryrun")) return replace_process(command);
  std::vector<std::string> argv = command.argv;
  std::error_code unknown;
  if (argv[0] == own_program) argv[0] = read_symlink(Path(own_program), unknown);
  return Reply{{{"command", shell_command(argv)}}};
}

}  // namespace neap::cli::pcluster
