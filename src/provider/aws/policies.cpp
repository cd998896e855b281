#include "provider/aws/policies.h"

#include <algorithm>
#include <set>

#include "base/json.h"
#include "base/text.h"
#include "provider/aws/graph.h"
#include "provider/aws/marks.h"
#include "provider/aws/names.h"
#include "provider/aws/services/graph.h"
#include "provider/aws/storage/locator.h"
#include "provider/aws/storage/plan.h"
#include "spec/secrets.h"

namespace neap::provider::aws {
namespace {

using Names = std::set<std::string>;

struct Statement {
  Names actions;
  Names resources;
  std::string test;  // a condition's operator, key and values
  std::string key;
  Names values;
  bool denies = false;
  bool is_for_anyone = false;
  bool operator==(const Statement&) const = default;
};

std::string to_document(const std::vector<Statement>& statements) {
  Json all = Json::array();
  for (const auto& each : statements) {
    // It would be about nothing, or nobody.
    if (each.resources.empty() || (!each.test.empty() && each.values.empty())) continue;
    Json statement{{"Effect", each.denies ? "Deny" : "Allow"}, {"Action", each.actions}, {"Resource", each.resources}};
    if (each.is_for_anyone) statement["Principal"] = "*";
    if (!each.test.empty()) statement["Condition"][each.test][each.key] = each.values;
    all.push_back(statement);
  }
  return to_text({{"Version", "2012-10-17"}, {"Statement", all}});
}

std::string s3_arn(const AwsSettings& aws, std::string_view path) {
  return fmt::format("arn:{}:s3:::{}", aws.partition, path);
}

std::string store_arn(const Spec& spec) {
  return s3_arn(spec.aws, bucket_name(spec.aws.account, spec.aws.region, spec.name));
}

std::vector<Statement> bucket_statements(const AwsSettings& aws, const Machine& machine) {
  std::vector<Statement> statements;
  for (const auto& [bucket, keys, write] : machine.aws.identity.buckets) {
    const Names resources = keys.empty() ? Names{s3_arn(aws, bucket), s3_arn(aws, bucket + "/*")}
                                         : Names{s3_arn(aws, fmt::format("{}/{}", bucket, keys))};
    statements.push_back({write ? Names{"s3:*"} : Names{"s3:Get*", "s3:List*"}, resources});
  }
  Names scripts;
  for (const auto* list : {&machine.actions.on_start, &machine.actions.on_configured, &machine.actions.on_updated}) {
    for (const auto& script : *list) {
      if (script.digest.empty() && script.source.starts_with("s3://"))
        scripts.insert(s3_arn(aws, script.source.substr(5)));
    }
  }
  statements.push_back({{"s3:GetObject"}, scripts});
  return statements;
}

std::vector<Statement> storage_statements(const Desired& desired) {
  const AwsSettings& aws = desired.spec.aws;
  const auto efs = [&](std::string_view id) {
    return fmt::format("arn:{}:elasticfilesystem:{}:{}:file-system/{}", aws.partition, aws.region, aws.account, id);
  };
  Names existing;
  Names made;  // by their cluster, as they have no ids yet
  for (const Mount& mount : all_mounts(desired)) {
    if (!mount.aws.uses_iam) continue;
    if (!mount.aws.existing.empty()) existing.insert(efs(mount.aws.existing));
    if (mount.aws.existing.empty()) made.insert(desired.spec.name.text());
  }
  const Names use{"elasticfilesystem:ClientMount", "elasticfilesystem:ClientRootAccess",
                  "elasticfilesystem:ClientWrite"};
  return {{use, existing}, {use, {efs("*")}, "StringEquals", fmt::format("aws:ResourceTag/{}", mark::cluster), made}};
}

// Only the head reads them, since any job can use another node's role.
std::vector<Statement> secret_statements(const Desired& desired) {
  Names secrets;
  Names parameters;
  Names services;
  for (const Spec* spec : {&desired.spec, desired.other ? &*desired.other : &desired.spec}) {
    const AwsSettings& aws = spec->aws;
    for (std::string name : secrets_of(*spec)) {
      if (!name.starts_with("arn:"))
        name = fmt::format("arn:{}:secretsmanager:{}:{}:secret:{}", aws.partition, aws.region, aws.account, name);
      const auto parts = split(name, ':');
      if (parts.size() < 6) continue;
      services.insert(fmt::format("{}.{}.amazonaws.com*", parts[2], parts[3]));
      if (parts[2] == "ssm") parameters.insert(name);
      // An ARN may lack the six characters that Secrets Manager adds to a name.
      if (parts[2] != "ssm") secrets.insert({name, name + "-??????"});
    }
  }
  return {{{"secretsmanager:GetSecretValue"}, secrets},
          {{"ssm:GetParameter"}, parameters},
          {{"kms:Decrypt"}, {"*"}, "StringLike", "kms:ViaService", services}};
}

std::vector<Statement> controller_statements(const Desired& desired) {
  const AwsSettings& aws = desired.spec.aws;
  const auto ec2 = [&](std::string_view resource) {
    return fmt::format("arn:{}:ec2:{}:{}:{}", aws.partition, aws.region, aws.account, resource);
  };
  Names used{ec2("fleet/*"),
             ec2("key-pair/*"),
             ec2("network-interface/*"),
             ec2("security-group/*"),
             ec2("spot-instances-request/*"),
             ec2("volume/*")};
  Names roles;
  Names spot_service;
  Names reservation_groups;
  for (const auto& [spec, group] : all_groups(desired)) {
    if (group.role == Role::head) continue;
    const AwsMachine& machine = group.machine.aws;
    // A shared subnet and a public image belong to other accounts.
    for (const auto& subnet : machine.subnets)
      used.insert(fmt::format("arn:{}:ec2:{}:*:subnet/{}", aws.partition, aws.region, subnet));
    used.insert(fmt::format("arn:{}:ec2:{}:*:image/{}", aws.partition, aws.region, machine.image));
    const bool own = has_own_role(machine.identity);
    // One pattern for neap's, as a policy has only 10 KB.
    roles.insert(own ? role_arn(desired, group)
                     : fmt::format("arn:{}:iam::{}:role{}*", aws.partition, aws.account, iam_path(desired.spec)));
    if (machine.new_placement_group || !machine.placement_group.empty())
      used.insert(fmt::format("arn:{}:ec2:{}:*:placement-group/*", aws.partition, aws.region));
    if (machine.reservation != AwsReservation{})
      used.insert(fmt::format("arn:{}:ec2:{}:*:capacity-reservation/*", aws.partition, aws.region));
    if (machine.reservation.group.starts_with("arn:")) reservation_groups.insert(machine.reservation.group);
    if (machine.spot) spot_service.insert("spot.amazonaws.com");
  }
  const Names launch{"ec2:CreateFleet", "ec2:RunInstances"};
  const Names ours{desired.incarnation.text()};
  const std::string marked = fmt::format("aws:ResourceTag/{}", mark::incarnation);
  return {
      {{"ec2:DescribeCapacityReservations", "ec2:DescribeInstanceStatus", "ec2:DescribeInstances",
        "ec2:DescribeLaunchTemplates"},
       {"*"}},
      {{"ec2:CreateFleet", "ec2:RunInstances", "resource-groups:ListGroupResources"}, reservation_groups},
      {launch, used},
      {launch, {ec2("instance/*")}, "StringEquals", fmt::format("aws:RequestTag/{}", mark::incarnation), ours},
      {{"ec2:CreateFleet", "ec2:RunInstances", "ec2:CreateLaunchTemplateVersion"},
       {ec2("launch-template/*")},
       "StringEquals",
       marked,
       ours},
      {{"ec2:CreateTags"}, {ec2("*/*")}, "StringEquals", "ec2:CreateAction", {"CreateFleet", "RunInstances"}},
      {{"ec2:TerminateInstances", "ec2:GetConsoleOutput"}, {ec2("instance/*")}, "StringEquals", marked, ours},
      {{"iam:PassRole"}, roles, "StringLike", "iam:PassedToService", {"ec2.amazonaws.com*"}},
      {{"iam:CreateServiceLinkedRole"}, {"*"}, "StringEquals", "iam:AWSServiceName", spot_service},
      // For Session Manager, the way in when there is no route.
      {{"ssm:UpdateInstanceInformation", "ssmmessages:CreateControlChannel", "ssmmessages:CreateDataChannel",
        "ssmmessages:OpenControlChannel", "ssmmessages:OpenDataChannel"},
       {"*"}},
  };
}

// What the controller keeps in step with the nodes.
std::vector<Statement> bulletin_statements(const Spec& spec) {
  const AwsSettings& aws = spec.aws;
  const AwsServices& services = aws.services;
  const auto regional = [&](std::string_view service, std::string_view resource) {
    return Names{fmt::format("arn:{}:{}:{}:{}:{}", aws.partition, service, aws.region, aws.account, resource)};
  };
  std::vector<Statement> statements;
  if (services.has_dns) {
    // The id of neap's own zone is not known before it is made.
    const Names zone{fmt::format("arn:{}:route53:::hostedzone/{}", aws.partition,
                                 services.own_zone.empty() ? "*" : services.own_zone)};
    statements.push_back({{"route53:ListHostedZonesByName"}, {"*"}});
    statements.push_back({{"route53:ListResourceRecordSets"}, zone});
    statements.push_back({{"route53:ChangeResourceRecordSets"},
                          zone,
                          "ForAllValues:StringLike",
                          "route53:ChangeResourceRecordSetsNormalizedRecordNames",
                          {"*." + services.domain}});
  }
  if (services.has_logs) {
    statements.push_back({{"logs:CreateLogStream", "logs:PutLogEvents"},
                          regional("logs", fmt::format("log-group:{}:*", log_group_name(spec.name)))});
  }
  if (services.has_balancers) {
    statements.push_back({{"elasticloadbalancing:DescribeLoadBalancers", "elasticloadbalancing:DescribeTargetGroups",
                           "elasticloadbalancing:DescribeTargetHealth"},
                          {"*"}});
    statements.push_back(
        {{"elasticloadbalancing:DeregisterTargets", "elasticloadbalancing:RegisterTargets"},
         regional("elasticloadbalancing", fmt::format("targetgroup/{}*", balancer_prefix(spec.name)))});
  }
  return statements;
}

}  // namespace

std::string trust_policy(std::string_view dns_suffix) {
  const std::string service = dns_suffix == "amazonaws.com.cn" ? "ec2.amazonaws.com.cn" : "ec2.amazonaws.com";
  const Json statement{{"Effect", "Allow"}, {"Action", "sts:AssumeRole"}, {"Principal", {{"Service", service}}}};
  return to_text({{"Version", "2012-10-17"}, {"Statement", Json::array({statement})}});
}

std::string role_policy(const Desired& desired, std::string_view owner) {
  std::vector<Statement> statements;
  for (const auto& group : groups_in_role(desired, owner)) {
    for (auto& statement : bucket_statements(desired.spec.aws, group.machine)) {
      if (std::ranges::count(statements, statement) == 0) statements.push_back(std::move(statement));
    }
  }
  std::ranges::move(storage_statements(desired), std::back_inserter(statements));
  // An additional policy such as AmazonS3FullAccess must not let a job replace the head's program.
  const std::string store = store_arn(desired.spec);
  Statement denial{.actions = {"s3:Put*", "s3:Delete*"}, .resources = {store, store + "/*"}, .denies = true};
  if (owner == head_group.text()) {
    denial.resources = {store};
    for (const auto* key :
         {store_key::desired, store_key::lease, store_key::scripts, store_key::programs, store_key::operator_keys}) {
      denial.resources.insert(fmt::format("{}/{}*", store, key));
    }
    if (!all_mounts(desired).empty()) denial.resources.insert(fmt::format("{}/{}/*", store, locator_folder));
    for (auto& statement : secret_statements(desired)) statements.push_back(std::move(statement));
    for (auto& statement : controller_statements(desired)) statements.push_back(std::move(statement));
    for (const Spec* spec : {&desired.spec, desired.other ? &*desired.other : &desired.spec}) {
      for (auto& statement : bulletin_statements(*spec)) {
        if (std::ranges::count(statements, statement) == 0) statements.push_back(std::move(statement));
      }
    }
  }
  statements.push_back(denial);
  return to_document(statements);
}

std::string bucket_policy(const Desired& desired) {
  const std::string store = store_arn(desired.spec);
  const auto below = [&](std::string_view folder) { return Names{fmt::format("{}/{}/*", store, folder)}; };
  Names for_nodes = below(store_key::scripts);
  if (std::ranges::any_of(all_mounts(desired), is_located_in_store)) for_nodes.merge(below(locator_folder));
  Names head;
  Names others;
  for (const auto& [spec, group] : all_groups(desired))
    (group.role == Role::head ? head : others).insert(role_arn(desired, group));
  // By ARN, not as principals: those must exist first, and stop matching when a role is made again.
  const auto for_roles = [](Names actions, Names resources, Names roles) {
    return Statement{
        std::move(actions), std::move(resources), "ArnEquals", "aws:PrincipalArn", std::move(roles), false, true};
  };
  return to_document({for_roles({"s3:GetObject", "s3:ListBucket"}, {store, store + "/*"}, head),
                      for_roles({"s3:PutObject"}, below(store_key::reports), head),
                      for_roles({"s3:GetObject"}, for_nodes, others)});
}

}  // namespace neap::provider::aws
