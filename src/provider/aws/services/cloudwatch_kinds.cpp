// The log group, and the alarms and dashboard about the head.

#include <algorithm>

#include "base/parallel.h"
#include "provider/aws/leftovers/names.h"
#include "provider/aws/services/cloudwatch.h"
#include "provider/aws/services/kinds.h"
#include "provider/aws/tagging.h"

namespace neap::provider::aws {
namespace {

std::string watch_arn(const Site& site, std::string_view service, std::string_view region, std::string_view resource) {
  return fmt::format("arn:{}:{}:{}:{}:{}", site.api->partition(), service, region, site.account, resource);
}

std::string log_group_arn(const Site& site) {
  return watch_arn(site, "logs", site.api->region(), "log-group:" + log_group_name(site.cluster));
}

Tags log_group_tags(const Work& work) {
  return marked_tags(work.spec().aws.tags, work.desired, work.name(), work.resource.marks.deletion);
}

Result<std::string> create_log_group(const Work& work) {
  std::string name = log_group_name(work.site.cluster);
  const auto made = ask_logs(work.site, "CreateLogGroup", {{"logGroupName", name}, {"tags", log_group_tags(work)}});
  if (!failed_with(made, {"ResourceAlreadyExistsException"})) {
    NEAP_TRY(made);
  } else if (NEAP_TRY(list_log_groups(work.site)).empty()) {
    return fail("name_taken", fmt::format("the log group {} exists, and is not this cluster's", name),
                "delete it, or give the cluster another name");
  }
  return name;
}

Result<> finish_log_group(const Work& work, const std::string& name) {
  const Site& site = work.site;
  const AwsServices& services = (work.spec().aws.services.has_logs ? work.spec() : *work.desired.other).aws.services;
  if (services.log_days > 0) {
    NEAP_TRY(ask_logs(site, "PutRetentionPolicy", {{"logGroupName", name}, {"retentionInDays", services.log_days}}));
  } else if (!work.is_new()) {
    NEAP_TRY(ask_logs(site, "DeleteRetentionPolicy", {{"logGroupName", name}}));
  }
  Tags tags = log_group_tags(work);
  if (const auto stale = stale_keys(work.desired, tags); !work.is_new() && !stale.empty())
    NEAP_TRY(ask_logs(site, "UntagResource", {{"resourceArn", log_group_arn(site)}, {"tagKeys", stale}}));
  tags[mark::digest] = work.resource.marks.digest;
  NEAP_TRY(ask_logs(site, "TagResource", {{"resourceArn", log_group_arn(site)}, {"tags", tags}}));
  return {};
}

Result<> remove_log_group(const Site& site, const Found& found) {
  return or_missing(ask_logs(site, "DeleteLogGroup", {{"logGroupName", found.id}}));
}

Result<Xml> ask_watch(const Site& site, std::string_view action, const Parameters& parameters) {
  return site.api->call(ApiService::cloudwatch, action, parameters);
}

std::string alarm_name(const Site& site, std::string_view name) {
  return fmt::format("neap/{}/{}", site.cluster, name);
}
// Dashboards belong to no region.
std::string dashboard_name(const Site& site) { return fmt::format("neap_{}_{}", site.cluster, site.api->region()); }

std::string watched_arn(const Site& site, std::string_view kind, const std::string& id) {
  return kind == kind::alarm ? watch_arn(site, "cloudwatch", site.api->region(), "alarm:" + id)
                             : watch_arn(site, "cloudwatch", "", "dashboard/" + id);
}

// Both calls make or overwrite. They take tags only when they make.
Result<std::string> put_in_watch(const Work& work) {
  const bool is_alarm = work.resource.key.kind == kind::alarm;
  const std::string& head = work.id_of(head_resource);
  std::string id = is_alarm ? alarm_name(work.site, work.name()) : dashboard_name(work.site);
  Parameters parameters = is_alarm
                              ? alarm_settings(work.name(), work.site.cluster, head)
                              : Parameters{{"DashboardBody", dashboard_body(work.spec(), head, work.stamped_tags())}};
  parameters[is_alarm ? "AlarmName" : "DashboardName"] = id;
  add_tags(parameters, "Tags.member", work.stamped_tags());
  NEAP_TRY(ask_watch(work.site, is_alarm ? "PutMetricAlarm" : "PutDashboard", parameters));
  return id;
}

Result<> finish_in_watch(const Work& work, const std::string& id) {
  if (work.is_new()) return {};
  Parameters parameters{{"ResourceARN", watched_arn(work.site, work.resource.key.kind, id)}};
  if (const auto stale = stale_keys(work.desired, work.tags()); !stale.empty()) {
    Parameters removal = parameters;
    add_list(removal, "TagKeys.member", std::vector(stale.begin(), stale.end()));
    NEAP_TRY(ask_watch(work.site, "UntagResource", removal));
  }
  add_tags(parameters, "Tags.member", work.stamped_tags());
  NEAP_TRY(ask_watch(work.site, "TagResource", parameters));
  // An alarm's settings never change, and putting it again would drop the actions that a user has given it.
  if (work.resource.key.kind == kind::dashboard) NEAP_TRY(put_in_watch(work));
  return {};
}

Result<> remove_in_watch(const Site& site, const Found& found) {
  return or_missing(found.key.kind == kind::alarm
                        ? ask_watch(site, "DeleteAlarms", {{"AlarmNames.member.1", found.id}})
                        : ask_watch(site, "DeleteDashboards", {{"DashboardNames.member.1", found.id}}));
}

}  // namespace

Result<std::vector<Found>> list_log_groups(const Site& site) {
  const auto reply = ask_logs(site, "ListTagsForResource", {{"resourceArn", log_group_arn(site)}});
  NEAP_TRY(or_missing(reply));
  Tags tags;
  const Json listed = reply ? reply->value("tags", Json::object()) : Json::object();
  for (const auto& each : listed.items()) {
    if (each.value().is_string()) tags[each.key()] = each.value().get<std::string>();
  }
  const auto found = to_found(site.cluster, kind::log_group, log_group_name(site.cluster), tags);
  // Nothing promises that a group's tags go at the moment that it does.
  if (!found || std::ranges::count(NEAP_TRY(log_groups_below(site, found->id)), found->id) == 0)
    return std::vector<Found>{};
  return std::vector{*found};
}

Result<std::vector<Found>> list_alarms(const Site& site) {
  std::vector<std::string> names;
  for (const Xml& alarm : NEAP_TRY(site.api->call_for_all(ApiService::cloudwatch, "DescribeAlarms",
                                                          {{"AlarmNamePrefix", alarm_name(site, "")}}, "MetricAlarms")))
    names.push_back(alarm["AlarmName"].text);
  std::vector<std::optional<Found>> each(names.size());
  NEAP_TRY(for_each_in_parallel(names.size(), [&](std::size_t i) {
    const auto reply =
        ask_watch(site, "ListTagsForResource", {{"ResourceARN", watched_arn(site, kind::alarm, names[i])}});
    if (reply) each[i] = to_found(site.cluster, kind::alarm, names[i], read_tags((*reply)["Tags"]));
    return or_missing(reply);
  }));
  std::vector<Found> all;
  for (auto& found : each) {
    if (found) all.push_back(*std::move(found));
  }
  return all;
}

Result<std::vector<Found>> list_dashboards(const Site& site) {
  const auto reply = ask_watch(site, "GetDashboard", {{"DashboardName", dashboard_name(site)}});
  NEAP_TRY(or_missing(reply));
  const Tags marks = reply ? marks_in_dashboard((*reply)["DashboardBody"].text) : Tags{};
  const auto found = to_found(site.cluster, kind::dashboard, dashboard_name(site), marks);
  return found ? std::vector{*found} : std::vector<Found>{};
}

const Kind log_group_kind{kind::log_group,
                          shared_stage,
                          [](const Site& site) { return unless_unused(site, kind::log_group, list_log_groups(site)); },
                          create_log_group,
                          finish_log_group,
                          remove_log_group};
const Kind alarm_kind{
    kind::alarm,  address_stage,   [](const Site& site) { return unless_unused(site, kind::alarm, list_alarms(site)); },
    put_in_watch, finish_in_watch, remove_in_watch};
const Kind dashboard_kind{kind::dashboard,
                          address_stage,
                          [](const Site& site) { return unless_unused(site, kind::dashboard, list_dashboards(site)); },
                          put_in_watch,
                          finish_in_watch,
                          remove_in_watch};

}  // namespace neap::provider::aws
