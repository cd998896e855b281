// list-cluster-log-streams, get-cluster-log-events and export-cluster-logs.

#include <algorithm>
#include <set>

#include "base/parallel.h"
#include "base/text.h"
#include "cli/lookup.h"
#include "cli/pcluster/log_replies.h"
#include "cli/pcluster/target.h"

namespace neap::cli::pcluster {
namespace {

// These are not in the store, so they take a way in to the head node.
constexpr std::pair<std::string_view, std::string_view> head_logs[] = {
    {"slurmctld", "/var/log/slurmctld.log"}, {"neap-controller", "/var/log/neap/controller.log"}};
constexpr auto head_log_bytes = "8388608";

// The names of hosts or nodes; all, if empty.
Result<std::set<std::string>> hosts_asked(const Request& request) {
  constexpr std::string_view by_name = "Name=private-dns-name,Values=";
  std::set<std::string> hosts;
  for (const std::string& filter : request.given.all("--filters")) {
    const std::string_view values = filter.starts_with(by_name) ? std::string_view(filter).substr(by_name.size()) : "";
    if (filter == "Name=node-type,Values=HeadNode") {
      hosts.insert(head_node.text());
    } else if (values.empty()) {
      return bad_request(
          fmt::format("the filter {} is neither {}HOST nor Name=node-type,Values=HeadNode.", filter, by_name));
    }
    for (const auto value : values.empty() ? std::vector<std::string_view>{} : split(values, ','))
      hosts.emplace(value.substr(0, value.find('.')));
  }
  return hosts;
}

Result<std::vector<LogStream>> stored_streams(Target& target, Time since) {
  const auto keys = NEAP_TRY(target.cluster.store->list(Path(store_key::boot_log(head_node)).parent_path()));
  std::vector<std::vector<LogStream>> by_node(keys.size());
  NEAP_TRY(for_each_in_parallel(keys.size(), [&](std::size_t i) -> Result<> {
    const auto log = NEAP_TRY(target.cluster.store->get(keys[i]));
    if (log) by_node[i] = boot_streams(Path(keys[i]).stem(), log->content, since);
    return {};
  }));
  std::vector<LogStream> streams;
  for (auto& some : by_node) std::ranges::move(some, std::back_inserter(streams));
  return streams;
}

Result<std::string> read_on_head(Target& target, std::string_view path) {
  const auto& [desired, status] = *target.seen.health;
  const Command tail =
      NEAP_TRY(target.cluster.access->exec({.node = status.nodes.front(),
                                            .head = status.head,
                                            .user = desired.spec.user,
                                            .as_root = desired.spec.user_has_sudo,
                                            .argv = {"tail", "-c", head_log_bytes, std::string(path)}}));
  return output_of(tail, 1min);
}

// With a name in `only`, other streams may be left out.
Result<std::vector<LogStream>> streams_of(const Request& request, Target& target, const std::string& only = {}) {
  const auto hosts = NEAP_TRY(hosts_asked(request));
  const Time since = target.seen.last.operation ? target.seen.last.operation->created : Time();
  auto streams = NEAP_TRY(stored_streams(target, since));
  const auto& health = target.seen.health;
  const NodeStatus* head = health && !health->status.nodes.empty() ? &health->status.nodes.front() : nullptr;
  const auto name_for = [&](std::string_view log) {
    return head != nullptr ? stream_name(head->address.text(), head->instance.text(), log)
                           : fmt::format("head.unknown.{}", log);
  };
  const auto add = [&](std::string_view log, std::vector<LogEvent> events) {
    streams.push_back({name_for(log), head_node.text(), std::move(events)});
  };
  std::vector<LogEvent> events;
  for (const Event& event : NEAP_TRY(events_of(target.cluster)))
    events.push_back(
        {event.at, fmt::format("{} {}: {}", event.code, event.nodes.empty() ? "cluster" : event.nodes, event.message)});
  add("neap-events", std::move(events));
  if (head != nullptr && head->condition != "ready")
    add("console", events_in(target.cluster.instances->console_output(head->instance).value_or(""), since));
  for (const auto& [log, path] : head_logs) {
    if (head == nullptr || head->condition != "ready" || (!only.empty() && only != name_for(log))) continue;
    const auto text = read_on_head(target, path);
    if (!text) {
      remark(fmt::format("the head node's own logs are left out: {}", text.error().cause));
      break;
    }
    add(log, events_in(*text, since));
  }
  std::erase_if(streams, [&](const LogStream& each) {
    return !hosts.empty() && !hosts.contains(each.node) && !hosts.contains(each.name.substr(0, each.name.find('.')));
  });
  std::ranges::sort(streams, {}, &LogStream::name);
  return streams;
}

}  // namespace

Result<Reply> list_cluster_log_streams(const Request& request) {
  Target target = NEAP_TRY(existing_target(request));
  return streams_reply(NEAP_TRY(streams_of(request, target)), target.arn());
}

Result<Reply> get_cluster_log_events(const Request& request) {
  Target target = NEAP_TRY(existing_target(request));
  return events_reply(request, NEAP_TRY(streams_of(request, target, request.given.value("--log-stream-name"))));
}

Result<Reply> export_cluster_logs(const Request& request) {
  Target target = NEAP_TRY(existing_target(request));
  const Reply stack = NEAP_TRY(get_cluster_stack_events(request));
  auto streams = NEAP_TRY(streams_of(request, target));
  return export_reply(request, {target.name.text(), std::move(streams), stack.body["events"], *target.cluster.store});
}

}  // namespace neap::cli::pcluster
