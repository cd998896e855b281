#include "provider/aws/services/errands.h"

#include "base/text.h"
#include "provider/aws/services/graph.h"

namespace neap::provider::aws {
namespace {

// Someone may have changed them by hand.
constexpr Duration time_to_look_again = 30min;

Result<> change_targets(const Site& site, std::string_view action, const std::string& group,
                        const std::set<InstanceId>& these, const std::set<InstanceId>& but_not) {
  Parameters parameters{{"TargetGroupArn", group}};
  int number = 0;
  for (const auto& id : these) {
    if (!but_not.contains(id)) parameters[fmt::format("Targets.member.{}.Id", ++number)] = id.text();
  }
  if (number > 0) NEAP_TRY(site.api->call(ApiService::elb, action, parameters));
  return {};
}

}  // namespace

DnsNames dns_names_in(const Desired& desired, const Status& status) {
  const AwsServices& services = desired.spec.aws.services;
  if (!services.has_dns) return {};
  DnsNames names{desired.incarnation, services.own_zone, services.domain};
  for (const NodeStatus& node : status.nodes) {
    if (!node.address.empty()) names.addresses[node.name] = node.address;
  }
  return names;
}

Logins logins_in(const Desired& desired, const Status& status) {
  if (!desired.spec.aws.services.has_balancers) return {};
  Logins logins{desired.incarnation, desired.revision};
  for (const LoginPool& pool : desired.spec.login_pools) logins.serving[group_name_of(pool)] = {};
  for (const NodeStatus& node : status.nodes) {
    if (node.condition == "ready" && logins.serving.contains(node.group))
      logins.serving[node.group].insert(node.instance);
  }
  return logins;
}

Result<> NameKeeper::keep(const Site& site, const DnsNames& names) {
  if (names.domain.empty()) return {};
  const std::string place = fmt::format("{} {}", names.own_zone, names.domain);
  if (std::exchange(place_, place) != place || trusted_.passed()) present_.reset();
  auto written = write(site, names);
  // A reply was lost, or a record is not as remembered.
  if (failed_with(written, {"InvalidChangeBatch"})) written = write(site, names);
  return written;
}

Result<> NameKeeper::write(const Site& site, const DnsNames& names) {
  std::optional<AddressRecords> present = std::exchange(present_, std::nullopt);
  if (!present) {
    zone_ = names.own_zone;
    for (const Zone& zone : zone_.empty() ? NEAP_TRY(marked_zones(site)) : std::vector<Zone>{}) {
      if (zone.incarnation == names.incarnation) zone_ = zone.id;
    }
    if (zone_.empty()) return fail("not_found", "the cluster's hosted zone is gone", "run neap up again");
    present = address_records_in(NEAP_TRY(records_under(site, zone_, names.domain)), names.domain);
    trusted_ = Deadline(time_to_look_again);
  }
  AddressRecords wanted;
  for (const auto& [node, address] : names.addresses) {
    const std::string name = fmt::format("{}.{}", lower_case(node.text()), names.domain);
    wanted[name] = address_record(name, address);
  }
  NEAP_TRY(change_records(site, zone_, changes_between(*present, wanted)));
  present_ = std::move(wanted);
  return {};
}

Result<TargetKeeper::Balancer> TargetKeeper::look_up(const Site& site, const Incarnation& incarnation,
                                                     const GroupName& pool) {
  const auto ask = [&](std::string_view action, const Parameters& parameters) -> Result<Xml> {
    auto reply = site.api->call(ApiService::elb, action, parameters);
    if (!reply && is_missing(reply.error())) reply.error().fix = "run neap up again";
    return reply;
  };
  const Parameters named{{"Names.member.1", balancer_name(site.cluster, incarnation, pool.text())}};
  const Xml front = NEAP_TRY(ask("DescribeLoadBalancers", named))["LoadBalancers"]["member"];
  Balancer balancer{
      .status = {pool.text().substr(pool.text().find(':') + 1), front["DNSName"].text, front["Scheme"].text},
      .targets = NEAP_TRY(ask("DescribeTargetGroups", named))["TargetGroups"]["member"]["TargetGroupArn"].text};
  const Xml health = NEAP_TRY(ask("DescribeTargetHealth", {{"TargetGroupArn", balancer.targets}}));
  for (const Xml& each : health["TargetHealthDescriptions"].children) {
    if (each["TargetHealth"]["State"].text != "draining") balancer.registered.emplace(each["Target"]["Id"].text);
  }
  return balancer;
}

// A node that is taken out keeps its connections, so its users have their grace.
Result<> TargetKeeper::bring_in_line(const Site& site, Balancer& balancer, const std::set<InstanceId>& serving) {
  NEAP_TRY(change_targets(site, "RegisterTargets", balancer.targets, serving, balancer.registered));
  const auto removed = change_targets(site, "DeregisterTargets", balancer.targets, balancer.registered, serving);
  // An instance that has ended leaves by itself, but spoils the call for the others.
  if (!failed_with(removed, {"InvalidTarget"})) NEAP_TRY(removed);
  for (const auto& id : removed ? std::set<InstanceId>{} : balancer.registered) {
    const auto alone = change_targets(site, "DeregisterTargets", balancer.targets, {id}, serving);
    if (!failed_with(alone, {"InvalidTarget"})) NEAP_TRY(alone);
  }
  balancer.registered = serving;
  return {};
}

Result<> TargetKeeper::keep(const Site& site, const Logins& logins) {
  // An update may have replaced a load balancer.
  const bool looks_again = std::exchange(revision_, logins.revision) != logins.revision || trusted_.passed();
  if (looks_again) trusted_ = Deadline(time_to_look_again);
  std::erase_if(balancers_, [&](const auto& each) { return !logins.serving.contains(each.first); });
  Result<> outcome;
  const auto keep_pool = [&](const GroupName& pool) -> Result<> {
    if (looks_again || !balancers_.contains(pool))
      balancers_.insert_or_assign(pool, NEAP_TRY(look_up(site, logins.incarnation, pool)));
    return bring_in_line(site, balancers_.at(pool), logins.serving.at(pool));
  };
  for (const auto& [pool, serving] : logins.serving) {
    const auto kept = keep_pool(pool);
    if (kept) continue;
    trusted_ = Deadline(0s);
    outcome = kept;
  }
  return outcome;
}

std::vector<PoolStatus> TargetKeeper::pools() const {
  std::vector<PoolStatus> all;
  all.reserve(balancers_.size());
  for (const auto& [pool, balancer] : balancers_) all.push_back(balancer.status);
  return all;
}

}  // namespace neap::provider::aws
