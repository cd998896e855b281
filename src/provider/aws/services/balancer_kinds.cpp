// A network load balancer for each login pool, and its target group. The controller registers the nodes.

#include "provider/aws/services/kinds.h"
#include "provider/aws/tagging.h"

namespace neap::provider::aws {
namespace {

constexpr std::size_t arns_per_tag_listing = 20;

// The API names its calls and members after the type: DescribeTargetGroups, TargetGroupArn.
constexpr std::string_view balancer_type = "LoadBalancer";
constexpr std::string_view targets_type = "TargetGroup";

Result<Xml> ask_elb(const Site& site, std::string_view action, const Parameters& parameters) {
  return site.api->call(ApiService::elb, action, parameters);
}

Result<std::vector<Found>> list_in_elb(const Site& site, std::string_view type, std::string_view kind) {
  std::vector<std::string> arns;
  for (const Xml& item : NEAP_TRY(site.api->call_for_all(ApiService::elb, fmt::format("Describe{}s", type),
                                                         {{"PageSize", "400"}}, fmt::format("{}s", type)))) {
    if (item[fmt::format("{}Name", type)].text.starts_with(balancer_prefix(site.cluster)))
      arns.push_back(item[fmt::format("{}Arn", type)].text);
  }
  std::vector<Found> all;
  for (const auto& batch : batches_of(arns, arns_per_tag_listing)) {
    Parameters parameters;
    add_list(parameters, "ResourceArns.member", batch);
    const Xml reply = NEAP_TRY(ask_elb(site, "DescribeTags", parameters));
    for (const Xml& each : reply["TagDescriptions"].children) {
      if (auto found = to_found(site.cluster, kind, each["ResourceArn"].text, read_tags(each["Tags"])))
        all.push_back(*std::move(found));
    }
  }
  return all;
}

// A repeat with the same settings gives the first one.
Result<std::string> create_in_elb(const Work& work, std::string_view type, Parameters parameters) {
  parameters["Name"] = balancer_name(work.site.cluster, work.desired.incarnation, work.name());
  add_tags(parameters, "Tags.member", work.tags());
  const Xml made = NEAP_TRY(persist([&] { return ask_elb(work.site, fmt::format("Create{}", type), parameters); },
                                    [](const Error& error) { return error.code == "InvalidSecurityGroup"; }, 1min));
  return made[fmt::format("{}s", type)]["member"][fmt::format("{}Arn", type)].text;
}

Result<> stamp_in_elb(const Work& work, const std::string& arn) {
  Parameters parameters{{"ResourceArns.member.1", arn}};
  if (const auto stale = stale_keys(work.desired, work.tags()); !work.is_new() && !stale.empty()) {
    Parameters removal = parameters;
    add_list(removal, "TagKeys.member", std::vector(stale.begin(), stale.end()));
    NEAP_TRY(ask_elb(work.site, "RemoveTags", removal));
  }
  add_tags(parameters, "Tags.member", work.stamped_tags());
  NEAP_TRY(ask_elb(work.site, "AddTags", parameters));
  return {};
}

Result<std::string> create_targets(const Work& work) {
  return create_in_elb(
      work, targets_type,
      {{"Protocol", "TCP"}, {"Port", "22"}, {"VpcId", work.spec().aws.vpc}, {"TargetType", "instance"}});
}

// A user's connections all reach one node, where their sessions are.
Result<> finish_targets(const Work& work, const std::string& arn) {
  Parameters parameters{{"TargetGroupArn", arn}};
  add_tags(parameters, "Attributes.member", {{"stickiness.enabled", "true"}, {"stickiness.type", "source_ip"}});
  NEAP_TRY(ask_elb(work.site, "ModifyTargetGroupAttributes", parameters));
  return stamp_in_elb(work, arn);
}

Result<> remove_targets(const Site& site, const Found& found) {
  return once_released([&] { return ask_elb(site, "DeleteTargetGroup", {{"TargetGroupArn", found.id}}); });
}

SpecGroup pool_behind(const Work& work) {
  const auto groups = all_groups(work.desired);
  return *std::ranges::find_if(groups, [&](const SpecGroup& each) {
    return each.group.name.text() == work.name() && each.spec->aws.services.has_balancers;
  });
}

// It has its nodes' security groups: they admit whoever may log in, and its health checks.
Result<std::string> create_balancer(const Work& work) {
  const auto [spec, pool] = pool_behind(work);
  Parameters parameters{{"Type", "network"}, {"Scheme", faces_internet(*spec, pool) ? "internet-facing" : "internal"}};
  add_list(parameters, "Subnets.member", pool.machine.aws.subnets);
  add_list(parameters, "SecurityGroups.member", work.security_group_ids(pool));
  return create_in_elb(work, balancer_type, parameters);
}

// It takes minutes to serve, and nothing waits for that.
Result<> finish_balancer(const Work& work, const std::string& arn) {
  if (!work.is_new()) {
    Parameters parameters{{"LoadBalancerArn", arn}};
    add_list(parameters, "SecurityGroups.member", work.security_group_ids(pool_behind(work).group));
    NEAP_TRY(ask_elb(work.site, "SetSecurityGroups", parameters));
  }
  const auto listener =
      ask_elb(work.site, "CreateListener",
              {{"LoadBalancerArn", arn},
               {"Protocol", "TCP"},
               {"Port", "22"},
               {"DefaultActions.member.1.Type", "forward"},
               {"DefaultActions.member.1.TargetGroupArn", work.id_of({kind::target_group, work.name()})}});
  if (!failed_with(listener, {"DuplicateListener"})) NEAP_TRY(listener);
  return stamp_in_elb(work, arn);
}

Result<> remove_balancer(const Site& site, const Found& found) {
  return or_missing(ask_elb(site, "DeleteLoadBalancer", {{"LoadBalancerArn", found.id}}));
}

}  // namespace

Result<std::vector<Found>> list_load_balancers(const Site& site) {
  return list_in_elb(site, balancer_type, kind::load_balancer);
}

const Kind load_balancer_kind{
    kind::load_balancer,
    address_stage,
    [](const Site& site) { return unless_unused(site, kind::load_balancer, list_load_balancers(site)); },
    create_balancer,
    finish_balancer,
    remove_balancer};
const Kind target_group_kind{kind::target_group,
                             holder_stage,
                             [](const Site& site) {
                               return unless_unused(site, kind::target_group,
                                                    list_in_elb(site, targets_type, kind::target_group));
                             },
                             create_targets,
                             finish_targets,
                             remove_targets};

}  // namespace neap::provider::aws
