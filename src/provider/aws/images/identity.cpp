#include "provider/aws/images/identity.h"

#include "provider/aws/graph.h"
#include "provider/aws/images/requests.h"
#include "provider/aws/marks.h"
#include "provider/aws/policies.h"

namespace neap::provider::aws {
namespace {

// The name holds the build's token, so only this build can have made it.
Result<> create_for_builder(const Site& site, const ImageRecord& record, std::string_view action,
                            Parameters parameters) {
  parameters["Path"] = builder_path(site.api->region(), record.name);
  add_tags(parameters, "Tags.member", image_marks(record.recipe.aws.build_tags, record));
  const auto made = site.iam(action, parameters);
  return made || failed_with(made, {"EntityAlreadyExists"}) ? Result<>{} : Failure(made.error());
}

Result<> remove_builders_profile(const Site& site, const std::string& name) {
  const auto profile = site.iam("GetInstanceProfile", {{"InstanceProfileName", name}});
  if (!profile) return or_missing(profile);
  for (const Xml& role : (*profile)["InstanceProfile"]["Roles"].children) {
    NEAP_TRY(or_missing(site.iam("RemoveRoleFromInstanceProfile",
                                 {{"InstanceProfileName", name}, {"RoleName", role["RoleName"].text}})));
  }
  return once_released([&] { return site.iam("DeleteInstanceProfile", {{"InstanceProfileName", name}}); });
}

Result<> remove_builders_role(const Site& site, const std::string& name) {
  // Its profile may not be listed yet.
  NEAP_TRY(remove_builders_profile(site, name));
  const auto attached =
      site.api->call_for_all(ApiService::iam, "ListAttachedRolePolicies", {{"RoleName", name}}, "AttachedPolicies");
  if (!attached) return or_missing(attached);
  for (const Xml& policy : *attached)
    NEAP_TRY(or_missing(site.iam("DetachRolePolicy", {{"RoleName", name}, {"PolicyArn", policy["PolicyArn"].text}})));
  return once_released([&] { return site.iam("DeleteRole", {{"RoleName", name}}); });
}

}  // namespace

Result<BuilderIdentity> make_builder_identity(const Site& site, const ImageRecord& record) {
  const AwsImageSettings& aws = record.recipe.aws;
  if (!aws.profile.empty()) return BuilderIdentity{aws.role, aws.profile};
  const std::string name = fmt::format("{}{}", builder_identity_prefix, record.token);
  const auto arn_of = [&](std::string_view type) {
    return fmt::format("arn:{}:iam::{}:{}{}{}", site.api->partition(), site.account, type,
                       builder_path(site.api->region(), record.name), name);
  };
  BuilderIdentity identity{aws.role.empty() ? arn_of("role") : aws.role, arn_of("instance-profile")};
  if (aws.role.empty()) {
    Parameters role{{"RoleName", name}, {"AssumeRolePolicyDocument", trust_policy(site.api->dns_suffix())}};
    if (!aws.permissions_boundary.empty()) role["PermissionsBoundary"] = aws.permissions_boundary;
    NEAP_TRY(create_for_builder(site, record, "CreateRole", role));
    for (const auto& policy : aws.policies)
      NEAP_TRY(once_visible([&] { return site.iam("AttachRolePolicy", {{"RoleName", name}, {"PolicyArn", policy}}); }));
  }
  NEAP_TRY(create_for_builder(site, record, "CreateInstanceProfile", {{"InstanceProfileName", name}}));
  const Parameters pair{{"InstanceProfileName", name},
                        {"RoleName", identity.role.substr(identity.role.rfind('/') + 1)}};
  const auto added = once_visible([&] { return site.iam("AddRoleToInstanceProfile", pair); });
  if (!failed_with(added, {"LimitExceeded", "EntityAlreadyExists"})) NEAP_TRY(added);
  return identity;
}

Result<std::vector<ImagePart>> find_builder_identities(const Site& site, const ImageName& name) {
  std::vector<ImagePart> parts;
  for (const auto& [type, kind_name] : {std::pair("InstanceProfile", kind::instance_profile), {"Role", kind::role}}) {
    const Parameters below{{"PathPrefix", builder_path(site.api->region(), name)}};
    for (const Xml& item : NEAP_TRY(
             site.api->call_for_all(ApiService::iam, fmt::format("List{}s", type), below, fmt::format("{}s", type)))) {
      const std::string& id = item[fmt::format("{}Name", type)].text;
      if (id.starts_with(builder_identity_prefix))
        parts.push_back({.kind = kind_name, .id = id, .token = id.substr(builder_identity_prefix.size())});
    }
  }
  return parts;
}

Result<> remove_builder_identity(const Site& site, const ImagePart& part) {
  return part.kind == kind::role ? remove_builders_role(site, part.id) : remove_builders_profile(site, part.id);
}

}  // namespace neap::provider::aws
