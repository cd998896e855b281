#include "provider/aws/inspection/rights.h"

#include <algorithm>

#include "base/text.h"
#include "provider/aws/graph.h"
#include "provider/aws/marks.h"
#include "provider/aws/names.h"
#include "provider/cloud/value.h"
#include "spec/nodes.h"

namespace neap::provider::aws {
namespace {

template <class Test>
bool any_machine(const Spec& spec, Test test) {
  return std::ranges::any_of(groups_of(spec), [&](const Group& group) { return test(group.machine.aws); });
}

// False for what no `up` or `down` needs.
std::map<std::string_view, bool> features_of(const Spec& spec) {
  const AwsSettings& aws = spec.aws;
  const auto any_mount = [&](const auto& test) { return std::ranges::any_of(spec.mounts, test); };
  return {
      {"Volumes", any_mount([](const Mount& each) { return each.kind == "ebs"; })},
      {"FileSystems",
       aws.home_on_efs || any_mount([](const Mount& each) { return each.kind != "ebs" && each.aws.existing.empty(); })},
      {"FileSystemsRead", aws.home_on_efs || any_mount([](const Mount& each) { return each.kind != "ebs"; })},
      {"FileSystemsLinkRoles", false},     // FSx asks for it, and only with links to S3
      {"FileSystemsServiceRoles", false},  // only an account's first file system needs it
      {"Cluster", true},
      {"ClusterServices", false},  // resolving the spec calls those that it uses
      {"Placement", any_machine(spec, [](const AwsMachine& each) { return each.new_placement_group; })},
      {"Efa", any_machine(spec, [](const AwsMachine& each) { return each.efa; })},
      {"Reservations", any_machine(spec, [](const AwsMachine& each) { return !each.reservation.id.empty(); })},
      {"Dns", aws.services.has_dns && aws.services.own_zone.empty()},
      {"Logs", aws.services.has_logs},
      {"Alarms", aws.services.has_alarms},
      {"Dashboard", aws.services.has_dashboard},
      {"Balancers", aws.services.has_balancers && !spec.login_pools.empty()},
      {"BalancersServiceRole", false},  // only an account's first load balancer needs it
      {"Archive", !aws.services.archive.empty()},
      {"Image", false},
      {"ElasticIp", aws.new_elastic_ip || !aws.own_elastic_ip.empty()},
      {"ManagedPolicies", any_machine(spec, [](const AwsMachine& each) { return !each.identity.policies.empty(); })},
      {"Boundary", false},
      {"OwnRoles", any_machine(spec, [](const AwsMachine& each) { return has_own_role(each.identity); })},
      {"OwnProfiles", any_machine(spec, [](const AwsMachine& each) { return !each.identity.profile.empty(); })},
      {"IncludeFile", false},  // resolving the spec fetches it
      {"SessionManager", false},
      {"Checks", false},
      {"Prices", false},
      {"Leftovers", false},
      {"Vpc", false},
  };
}

std::vector<std::string> one_or_many(const Value& value) {
  return value.kind() == Value::Kind::list ? value.texts() : std::vector{value.text()};
}

std::string without_wildcards(std::string_view pattern, std::string_view filler) {
  return fmt::format("{}", fmt::join(split(pattern, '*'), filler));
}

// The cluster's own resources of a pattern, or something like them, so that a narrower policy passes too.
std::vector<std::string> samples_of(const Spec& spec, std::string_view sid, const std::string& pattern) {
  const AwsSettings& aws = spec.aws;
  const auto fields = split(pattern, ':');
  if (fields.size() < 6) return {pattern};
  const auto groups = groups_of(spec);
  if (sid.starts_with("Own")) {
    std::vector<std::string> own;
    for (const Group& group : groups) {
      const AwsIdentity& identity = group.machine.aws.identity;
      if (const auto& arn = sid.starts_with("OwnRoles") ? identity.role : identity.profile; !arn.empty())
        own.push_back(arn);
    }
    return own;
  }
  const std::string name = pattern.substr(fields[5].data() - pattern.data());
  const Desired desired{.spec = spec};
  const Group plain{.name = head_group, .role = Role::head};
  if (fields[2] == "iam" && name.contains("neap"))
    return {name.starts_with("role") ? role_arn(desired, plain) : profile_arn(desired, plain)};
  if (sid.starts_with("Archive")) {
    return {
        fmt::format("arn:{}:s3:::{}{}", aws.partition, aws.services.archive,
                    name.contains('/') ? fmt::format("/neap/{}/{}/configuration.json", aws.region, spec.name) : "")};
  }
  if (fields[2] == "s3" && name.starts_with(bucket_prefix)) {
    return {fmt::format("arn:{}:s3:::{}{}", aws.partition, bucket_name(aws.account, aws.region, spec.name),
                        name.contains('/') ? fmt::format("/{}", store_key::desired) : "")};
  }
  return {fmt::format("arn:{}:{}:{}:{}:{}", aws.partition, fields[2], without_wildcards(fields[3], aws.region),
                      without_wildcards(fields[4], aws.account), without_wildcards(name, spec.name.text()))};
}

void add_context(const Spec& spec, const Value& statement, std::map<std::string, std::string>& context) {
  context["aws:RequestedRegion"] = spec.aws.region;
  for (const auto& [key, value] :
       marked_tags(spec.aws.tags, {.incarnation = Incarnation("0"), .spec = {.name = spec.name}}, "head")) {
    context["aws:RequestTag/" + key] = value;
    context["aws:ResourceTag/" + key] = value;
  }
  if (!spec.aws.permissions_boundary.empty()) context["iam:PermissionsBoundary"] = spec.aws.permissions_boundary;
  for (const auto& [test, keys] : statement["Condition"].members()) {
    for (const auto& [key, values] : keys.members()) {
      if (key == "ec2:CreateAction") context.emplace(key, "RunInstances");
      if (test != "Null") context.emplace(key, without_wildcards(one_or_many(values).at(0), ""));
    }
  }
}

}  // namespace

std::optional<bool> needs_statement(const Spec& spec, std::string_view sid) {
  std::optional<bool> needed;
  // In order, so the longest name that fits counts.
  for (const auto& [feature, is_needed] : features_of(spec)) {
    if (sid.starts_with(feature)) needed = is_needed;
  }
  return needed;
}

std::vector<Question> questions_for(const Spec& spec) {
  const Value policy = Value::parse(operator_policy).value_or(Value());
  std::map<std::string, Question> by_resource;
  for (const Value& statement : policy["Statement"].items()) {
    const std::string& sid = statement["Sid"].text();
    if (!needs_statement(spec, sid).value_or(false)) continue;
    for (const auto& resource : samples_of(spec, sid, one_or_many(statement["Resource"]).at(0))) {
      Question& question = by_resource[resource];
      question.resource = resource;
      for (const auto& action : one_or_many(statement["Action"])) question.actions.emplace(action, sid);
      add_context(spec, statement, question.context);
    }
  }
  std::vector<Question> questions;
  questions.reserve(by_resource.size());
  for (auto& [resource, question] : by_resource) questions.push_back(std::move(question));
  return questions;
}

}  // namespace neap::provider::aws
