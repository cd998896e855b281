#include "provider/aws/services/resolve.h"

#include <set>

#include "base/parallel.h"
#include "base/text.h"
#include "provider/aws/services/kinds.h"
#include "provider/aws/services/route53.h"

namespace neap::provider::aws {
namespace {

template <class T>
Result<> or_else_try(const Result<T>& result, std::string_view alternative) {
  if (result) return {};
  return fail(result.error().code, result.error().cause, fmt::format("{}; or {}", result.error().fix, alternative));
}

Result<> resolve_domain(const Site& site, AwsServices& services) {
  constexpr auto turn_off = "set Scheduling.SlurmSettings.Dns.DisableManagedDns";
  if (services.own_zone.empty()) {
    services.domain = own_domain(site.cluster);
    return or_else_try(marked_zones(site), turn_off);
  }
  const auto zone = name_of_zone(site, services.own_zone);
  if (!zone && is_missing(zone.error())) {
    return fail("not_found", fmt::format("the account {} has no hosted zone {}", site.account, services.own_zone),
                "check HostedZoneId, or remove it to have neap make a zone");
  }
  NEAP_TRY(or_else_try(zone, turn_off));
  services.domain = fmt::format("{}.{}", lower_case(site.cluster.text()), *zone);
  return {};
}

Result<bool> has_internet_gateway(const Site& site, const std::string& subnet) {
  auto tables = NEAP_TRY(site.describe("DescribeRouteTables", "routeTableSet", {{"association.subnet-id", {subnet}}}));
  if (tables.empty()) {
    for (const Xml& each : NEAP_TRY(site.describe("DescribeSubnets", "subnetSet", {{"subnet-id", {subnet}}}))) {
      tables = NEAP_TRY(site.describe("DescribeRouteTables", "routeTableSet",
                                      {{"vpc-id", {each["vpcId"].text}}, {"association.main", {"true"}}}));
    }
  }
  return !tables.empty() && std::ranges::any_of(tables[0]["routeSet"].children, [](const Xml& route) {
    return route["gatewayId"].text.starts_with("igw-");
  });
}

Result<> resolve_schemes(const Site& site, Spec& spec) {
  std::set<std::string> subnets;
  for (const LoginPool& pool : spec.login_pools) subnets.insert(pool.machine.aws.subnets.at(0));
  for (const auto& subnet : subnets) {
    if (NEAP_TRY(has_internet_gateway(site, subnet))) spec.aws.services.public_subnets.push_back(subnet);
  }
  return {};
}

Result<> check_archive(const Site& site, const std::string& bucket) {
  const auto listed =
      site.api->s3({.bucket = bucket, .query = {{"list-type", "2"}, {"max-keys", "1"}, {"prefix", "neap/"}}});
  if (failed_with(listed, {"NoSuchBucket"}))
    return fail("not_found", fmt::format("there is no bucket {}", bucket), "check CustomS3Bucket, or remove it");
  return or_else_try(listed, "remove CustomS3Bucket");
}

}  // namespace

Result<> resolve_services(const Site& site, Spec& spec) {
  AwsServices& services = spec.aws.services;
  std::vector<Task> tasks;
  const auto when = [&](bool is_wanted, std::function<Result<>()> run) {
    if (is_wanted) tasks.push_back({.run = std::move(run)});
  };
  when(services.has_dns, [&] { return resolve_domain(site, services); });
  when(services.has_balancers, [&] { return resolve_schemes(site, spec); });
  when(services.has_balancers, [&] { return or_else_try(list_load_balancers(site), "remove LoginNodes"); });
  when(services.has_logs,
       [&] { return or_else_try(list_log_groups(site), "set Monitoring.Logs.CloudWatch.Enabled to false"); });
  when(services.has_alarms, [&] { return or_else_try(list_alarms(site), "set Monitoring.Alarms.Enabled to false"); });
  when(services.has_dashboard,
       [&] { return or_else_try(list_dashboards(site), "set Monitoring.Dashboards.CloudWatch.Enabled to false"); });
  when(!services.archive.empty(), [&] { return check_archive(site, services.archive); });
  return run_in_parallel(tasks);
}

std::vector<Endpoint> service_endpoints(const Site& site, const Spec& spec) {
  const AwsServices& services = spec.aws.services;
  std::vector<Endpoint> all;
  const auto when = [&](bool is_used, ApiService service, std::string purpose) {
    if (is_used) all.push_back({site.api->public_endpoint(service), std::move(purpose), true});
  };
  when(services.has_dns, ApiService::route53, "the head gives nodes DNS names; jobs run without them");
  when(services.has_logs, ApiService::logs, "the head sends logs; jobs run without that");
  when(services.has_balancers, ApiService::elb, "the head puts login nodes behind their load balancer");
  return all;
}

}  // namespace neap::provider::aws
