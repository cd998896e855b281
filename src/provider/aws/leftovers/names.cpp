#include "provider/aws/leftovers/names.h"

#include "base/parallel.h"
#include "base/text.h"
#include "net/encoding.h"
#include "provider/aws/aws.h"
#include "provider/aws/marks.h"
#include "provider/aws/services/graph.h"
#include "provider/aws/services/route53.h"
#include "provider/cloud/value.h"
#include "spec/cluster_name.h"

namespace neap::provider::aws {
namespace {

using Mentions = Result<std::vector<std::string>>;

Mentions mentions_in_ec2(const Site& site, std::string_view action, std::string_view list) {
  std::vector<std::string> names;
  for (const Xml& item : NEAP_TRY(site.describe(action, list, {{"tag-key", {mark::incarnation}}})))
    names.push_back(read_tags(item["tagSet"])[mark::cluster]);
  return names;
}

// Their path ends with /neap/REGION/CLUSTER/.
Mentions mentions_in_iam(const Site& site, const std::string& list) {
  std::vector<std::string> names;
  for (const Xml& item :
       NEAP_TRY(site.api->call_for_all(ApiService::iam, "List" + list, {{"MaxItems", "1000"}}, list))) {
    const auto steps = split(item["Path"].text, '/');
    if (steps.size() >= 5 && steps[steps.size() - 4] == "neap" && steps[steps.size() - 3] == site.api->region())
      names.emplace_back(steps[steps.size() - 2]);
  }
  return names;
}

Mentions mentions_in_logs(const Site& site) {
  const std::string prefix = log_group_name({});
  auto names = NEAP_TRY(log_groups_below(site, prefix));
  for (std::string& name : names) name.erase(0, prefix.size());
  return names;
}

// An alarm is named neap/CLUSTER/NAME.
Mentions mentions_in_alarms(const Site& site) {
  std::vector<std::string> names;
  for (const Xml& alarm : NEAP_TRY(site.api->call_for_all(ApiService::cloudwatch, "DescribeAlarms",
                                                          {{"AlarmNamePrefix", "neap/"}}, "MetricAlarms")))
    names.emplace_back(split(alarm["AlarmName"].text, '/').at(1));
  return names;
}

Mentions mentions_in_elb(const Site& site, const std::string& type) {
  std::vector<std::string> arns;
  for (const Xml& item : NEAP_TRY(site.api->call_for_all(ApiService::elb, fmt::format("Describe{}s", type),
                                                         {{"PageSize", "400"}}, type + "s"))) {
    if (item[type + "Name"].text.starts_with("neap-")) arns.push_back(item[type + "Arn"].text);
  }
  std::vector<std::string> names;
  for (const auto& batch : batches_of(arns, 20)) {
    Parameters parameters;
    add_list(parameters, "ResourceArns.member", batch);
    const Xml reply = NEAP_TRY(site.api->call(ApiService::elb, "DescribeTags", parameters));
    for (const Xml& each : reply["TagDescriptions"].children) names.push_back(read_tags(each["Tags"])[mark::cluster]);
  }
  return names;
}

// A zone's own name has lost its capitals, but its comment ends with the cluster's.
Mentions mentions_in_zones(const Site& site) {
  std::vector<std::string> names;
  for (std::string path = "hostedzonesbyname";;) {
    const Xml page = NEAP_TRY(ask_route53(site, "ListHostedZonesByName", "GET", path));
    for (const Xml& zone : page["HostedZones"].children) {
      const std::string& comment = zone["Config"]["Comment"].text;
      if (zone["CallerReference"].text.starts_with("neap/")) names.push_back(comment.substr(comment.rfind(' ') + 1));
    }
    if (page["IsTruncated"].text != "true") return names;
    path = fmt::format("hostedzonesbyname?dnsname={}&hostedzoneid={}", net::url_encode(page["NextDNSName"].text),
                       net::url_encode(page["NextHostedZoneId"].text));
  }
}

// Whoever has no right to a service that a file can turn off could delete nothing there either.
Mentions unless_barred(Mentions mentions) {
  return failed_with(mentions, {"AccessDenied", "AccessDeniedException"}) ? Mentions{} : std::move(mentions);
}

}  // namespace

Result<std::vector<std::string>> log_groups_below(const Site& site, std::string_view prefix) {
  std::vector<std::string> names;
  std::string token;
  do {
    const Value request = object({{"logGroupNamePrefix", std::string(prefix)}, {"nextToken", token}});
    const std::string reply = NEAP_TRY(site.api->call_json(ApiService::logs, "DescribeLogGroups", request.dump()));
    const Value page = Value::parse(reply).value_or(Value());
    for (const Value& group : page["logGroups"].items()) names.push_back(group["logGroupName"].text());
    token = page["nextToken"].text();
  } while (!token.empty());
  return names;
}

Result<std::set<ClusterName>> names_with_anything(const Site& site) {
  const std::vector<std::function<Mentions()>> looks{
      [&] { return mentions_in_ec2(site, "DescribeAddresses", "addressesSet"); },
      [&] { return mentions_in_ec2(site, "DescribeLaunchTemplates", "launchTemplates"); },
      [&] { return mentions_in_ec2(site, "DescribeNetworkInterfaces", "networkInterfaceSet"); },
      [&] { return mentions_in_ec2(site, "DescribePlacementGroups", "placementGroupSet"); },
      [&] { return mentions_in_ec2(site, "DescribeSecurityGroups", "securityGroupInfo"); },
      [&] { return mentions_in_iam(site, "Roles"); },
      [&] { return mentions_in_iam(site, "InstanceProfiles"); },
      [&] { return unless_barred(mentions_in_logs(site)); },
      [&] { return unless_barred(mentions_in_alarms(site)); },
      [&] { return unless_barred(mentions_in_elb(site, "LoadBalancer")); },
      [&] { return unless_barred(mentions_in_elb(site, "TargetGroup")); },
      [&] { return unless_barred(mentions_in_zones(site)); }};
  std::vector<std::vector<std::string>> seen(looks.size());
  NEAP_TRY(for_each_in_parallel(looks.size(), [&](std::size_t i) -> Result<> {
    seen[i] = NEAP_TRY(looks[i]());
    return {};
  }));
  const auto known = NEAP_TRY(clusters_in(site));
  std::set<ClusterName> names(known.begin(), known.end());
  for (const auto& some : seen) {
    for (const std::string& text : some) {
      if (const auto name = to_cluster_name(text)) names.insert(*name);
    }
  }
  return names;
}

}  // namespace neap::provider::aws
