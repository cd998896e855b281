#include "provider/aws/services/cloudwatch.h"

#include "base/text.h"
#include "provider/aws/services/graph.h"

namespace neap::provider::aws {
namespace {

constexpr auto own_namespace = "neap";

struct HeadAlarm {
  std::string_view name;
  std::string_view metric;
  bool is_ec2s = true;
  int threshold = 0;
  int periods = 1;
  std::string_view meaning;
};

constexpr auto head_alarms = std::to_array<HeadAlarm>({
    {"head-health", "StatusCheckFailed", true, 0, 1, "fails a status check"},
    {"head-cpu", "CPUUtilization", true, 90, 2, "has used over 90% of its CPUs for ten minutes"},
    {"head-memory", "MemoryUsedPercent", false, 90, 1, "uses over 90% of its memory"},
    {"head-disk", "DiskUsedPercent", false, 90, 1, "has a disk that is over 90% full"},
});

}  // namespace

Result<Json> ask_logs(const Site& site, std::string_view operation, const Json& request) {
  const std::string reply = NEAP_TRY(site.api->call_json(ApiService::logs, operation, to_text(request)));
  Json answer = NEAP_TRY(parse_json(reply.empty() ? "{}" : reply));
  return answer.is_object() ? std::move(answer) : Json::object();
}

std::string metrics_line(const ClusterName& cluster, const HeadMetrics& metrics, Time now) {
  Json line{{"MemoryUsedPercent", metrics.memory_percent},
            {"DiskUsedPercent", metrics.disk_percent},
            {"UsableNodes", metrics.usable_nodes},
            {"NodesUp", metrics.nodes_up}};
  Json names = Json::array();
  for (const auto& each : line.items()) names.push_back({{"Name", each.key()}});
  const Json directive{
      {"Namespace", own_namespace}, {"Dimensions", Json::array({Json::array({"Cluster"})})}, {"Metrics", names}};
  line["Cluster"] = cluster.text();
  line["_aws"] = {{"Timestamp", now.time_since_epoch().count()}, {"CloudWatchMetrics", Json::array({directive})}};
  return to_text(line);
}

Parameters alarm_settings(std::string_view name, const ClusterName& cluster, const std::string& head) {
  const HeadAlarm& alarm = *std::ranges::find(head_alarms, name, &HeadAlarm::name);
  return {{"AlarmDescription", fmt::format("The head node of the neap cluster {} {}", cluster, alarm.meaning)},
          {"Namespace", alarm.is_ec2s ? "AWS/EC2" : own_namespace},
          {"MetricName", std::string(alarm.metric)},
          {"Dimensions.member.1.Name", alarm.is_ec2s ? "InstanceId" : "Cluster"},
          {"Dimensions.member.1.Value", alarm.is_ec2s ? head : cluster.text()},
          {"Statistic", "Maximum"},
          {"Period", "300"},
          {"EvaluationPeriods", std::to_string(alarm.periods)},
          {"Threshold", std::to_string(alarm.threshold)},
          {"ComparisonOperator", "GreaterThanThreshold"}};
}

std::string dashboard_body(const Spec& spec, const std::string& head, const Tags& marks) {
  Json widgets = Json::array();
  const auto add = [&](std::string_view type, std::string_view title, int width, Json properties) {
    properties["title"] = title;
    properties["region"] = spec.aws.region;
    widgets.push_back({{"type", type}, {"width", width}, {"height", 6}, {"properties", std::move(properties)}});
  };
  const auto chart = [&](std::string_view title, bool is_ec2s, std::initializer_list<std::string_view> names) {
    Json metrics = Json::array();
    for (const auto name : names) {
      metrics.push_back(is_ec2s ? Json::array({"AWS/EC2", name, "InstanceId", head})
                                : Json::array({own_namespace, name, "Cluster", spec.name.text()}));
    }
    add("metric", title, 12, {{"metrics", metrics}, {"stat", "Maximum"}, {"period", 300}});
  };
  chart("Head node: CPU", true, {"CPUUtilization"});
  chart("Head node: network", true, {"NetworkIn", "NetworkOut"});
  chart("Head node: volumes", true, {"EBSReadBytes", "EBSWriteBytes"});
  chart("Head node: status checks", true, {"StatusCheckFailed"});
  if (spec.aws.services.has_logs) {
    chart("Head node: memory and disks", false, {"MemoryUsedPercent", "DiskUsedPercent"});
    chart("Compute nodes", false, {"UsableNodes", "NodesUp"});
    add("log", "What the controller did", 24,
        {{"query", fmt::format("SOURCE '{}' | fields @message | filter @logStream like /controller$/ | "
                               "sort @timestamp desc | limit 100",
                               log_group_name(spec.name))}});
  }
  std::string note = "neap finds this dashboard by these marks:";
  for (const auto& [key, value] : marks) {
    if (key.starts_with("neap:")) note += fmt::format(" {}={}", key, value);
  }
  widgets.push_back({{"type", "text"}, {"width", 24}, {"height", 1}, {"properties", {{"markdown", note}}}});
  return to_text({{"widgets", widgets}});
}

Tags marks_in_dashboard(std::string_view body) {
  Tags marks;
  const Json values = parse_json(body).value_or(Json::object()).flatten();
  for (const auto& each : values.items()) {
    if (!each.key().ends_with("/markdown") || !each.value().is_string()) continue;
    for (const auto word : words_of(each.value().get_ref<const std::string&>())) {
      if (const auto parts = split(word, '='); parts.size() == 2) marks.emplace(parts[0], parts[1]);
    }
  }
  return marks;
}

}  // namespace neap::provider::aws
