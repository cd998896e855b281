#include "provider/aws/client/credential_plan.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "provider/aws/client/lookup.h"

namespace neap::provider::aws::client {
namespace {

using Found = Result<std::optional<CredentialSource>>;

Failure bad_profile(const std::string& name, std::string_view flaw, std::string fix) {
  return fail("no_credentials", fmt::format("the AWS profile '{}' {}", name, flaw), std::move(fix));
}

Failure missing_profile(const std::string& name) {
  return bad_profile(name, "is in neither ~/.aws/config nor ~/.aws/credentials",
                     fmt::format("check the name, or make it with aws configure --profile {}", shell_quote(name)));
}

bool has(const Section& section, const std::string& key) { return !value_in(section, key).empty(); }

Section section_named(const std::map<std::string, Section>& sections, const std::string& name) {
  return sections.contains(name) ? sections.at(name) : Section{};
}

Parameters role_parameters(const std::string& arn, const std::string& session) {
  return {{"RoleArn", arn}, {"RoleSessionName", session.empty() ? "neap" : session}};
}

Parameters role_of(const Section& profile) {
  Parameters role = role_parameters(value_in(profile, "role_arn"), value_in(profile, "role_session_name"));
  if (has(profile, "external_id")) role["ExternalId"] = profile.at("external_id");
  if (has(profile, "duration_seconds")) role["DurationSeconds"] = profile.at("duration_seconds");
  return role;
}

Found from_environment(const Settings& settings) {
  const auto variable = [&](const char* name) { return std::string(trim(settings.variable(name))); };
  Credentials keys{variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"), variable("AWS_SESSION_TOKEN")};
  if (keys.access_key.empty()) return std::nullopt;
  if (keys.secret_key.empty()) {
    return fail("no_credentials", "AWS_ACCESS_KEY_ID is set, but AWS_SECRET_ACCESS_KEY is not", "set both or neither");
  }
  if (keys.session_token.empty()) keys.session_token = variable("AWS_SECURITY_TOKEN");
  return keys;
}

Found keys_in(const Section& profile, const std::string& name) {
  Credentials keys{value_in(profile, "aws_access_key_id"), value_in(profile, "aws_secret_access_key"),
                   value_in(profile, has(profile, "aws_session_token") ? "aws_session_token" : "aws_security_token")};
  if (keys.access_key.empty()) return std::nullopt;
  if (keys.secret_key.empty()) return bad_profile(name, "has no aws_secret_access_key", "add it");
  return keys;
}

Found from_web_identity(const Settings& settings) {
  const std::string file = settings.value("AWS_WEB_IDENTITY_TOKEN_FILE", "web_identity_token_file");
  if (file.empty()) return std::nullopt;
  const std::string arn = settings.value("AWS_ROLE_ARN", "role_arn");
  if (arn.empty()) return fail("no_credentials", "a web identity token file is set, but no role", "set AWS_ROLE_ARN");
  return FromWebIdentity{file, role_parameters(arn, settings.value("AWS_ROLE_SESSION_NAME", "role_session_name"))};
}

Found from_container(const Settings& settings) {
  const std::string relative = settings.variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
  const std::string text =
      relative.empty() ? settings.variable("AWS_CONTAINER_CREDENTIALS_FULL_URI") : "http://169.254.170.2" + relative;
  if (text.empty()) return std::nullopt;
  const auto url = net::parse_url(text);
  // Keys in plain text must not cross a network.
  const std::set<std::string> agents{"169.254.170.2", "169.254.170.23", "fd00:ec2::23"};
  if (!url || !(url->secure || net::is_loopback(url->host) || agents.contains(url->host))) {
    return fail("no_credentials", "the container's credential endpoint is not a URL that is safe for keys",
                "set AWS_CONTAINER_CREDENTIALS_FULL_URI to an https:// or a loopback URL");
  }
  return FromContainer{*url, settings.variable("AWS_CONTAINER_AUTHORIZATION_TOKEN"),
                       settings.variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE")};
}

// For a profile that assumes no role with other credentials.
Found from_profile(const Settings& settings, const std::string& name) {
  const Section profile = section_named(settings.profiles, name);
  if (has(profile, "web_identity_token_file")) {
    return FromWebIdentity{profile.at("web_identity_token_file"),
                           role_parameters(value_in(profile, "role_arn"), value_in(profile, "role_session_name"))};
  }
  if (has(profile, "sso_account_id") || has(profile, "sso_role_name")) return FromAwsCli{name};
  if (auto keys = NEAP_TRY(keys_in(section_named(settings.credentials_file, name), name))) return keys;
  if (has(profile, "login_session")) return FromAwsCli{name};
  if (has(profile, "credential_process")) return FromProcess{name, profile.at("credential_process")};
  if (auto keys = NEAP_TRY(keys_in(profile, name))) return keys;
  if (has(profile, "sso_session") || has(profile, "sso_start_url")) return FromAwsCli{name};
  return std::nullopt;
}

Result<CredentialSource> named_source(const Settings& settings, const std::string& name, const std::string& source) {
  std::optional<CredentialSource> found;
  if (equal_ignoring_case(source, "Ec2InstanceMetadata")) found = FromInstanceRole{};
  if (equal_ignoring_case(source, "Environment")) found = NEAP_TRY(from_environment(settings));
  if (equal_ignoring_case(source, "EcsContainer")) found = NEAP_TRY(from_container(settings));
  if (found) return *std::move(found);
  return bad_profile(name, fmt::format("has the credential_source '{}', which gives nothing here", source),
                     "choose whichever of Environment, Ec2InstanceMetadata and EcsContainer this machine has");
}

bool assumes_role(const Section& profile) {
  return has(profile, "role_arn") && !has(profile, "web_identity_token_file");
}

Result<CredentialPlan> plan_role(const Settings& settings, const std::string& name, std::set<std::string> visited);

Result<CredentialPlan> plan_source_profile(const Settings& settings, const std::string& name,
                                           const std::set<std::string>& visited) {
  if (!settings.profiles.contains(name)) return missing_profile(name);
  const Section& profile = settings.profiles.at(name);
  // A source's own keys win over its role, which lets a profile be its own source.
  if (assumes_role(profile) && !has(profile, "aws_access_key_id")) return plan_role(settings, name, visited);
  if (auto source = NEAP_TRY(from_profile(settings, name))) return CredentialPlan{*std::move(source)};
  return bad_profile(name, "is a source_profile, but has no credentials", "give it some, or name another");
}

Result<CredentialPlan> plan_role(const Settings& settings, const std::string& name, std::set<std::string> visited) {
  if (!visited.insert(name).second) {
    return bad_profile(name, "leads back to itself through source_profile", "end the chain at a profile with keys");
  }
  const Section& profile = settings.profiles.at(name);
  if (has(profile, "mfa_serial")) return CredentialPlan{FromAwsCli{name}};
  if (has(profile, "source_profile") == has(profile, "credential_source")) {
    return bad_profile(name, "has a role_arn, but not exactly one of source_profile and credential_source",
                       "give it one of the two");
  }
  CredentialPlan plan;
  if (has(profile, "source_profile")) {
    plan = NEAP_TRY(plan_source_profile(settings, profile.at("source_profile"), visited));
  } else {
    plan.source = NEAP_TRY(named_source(settings, name, profile.at("credential_source")));
  }
  plan.roles.push_back(role_of(profile));
  return plan;
}

}  // namespace

Result<CredentialPlan> plan_credentials(const Settings& settings) {
  const std::string name = settings.profile_name();
  // Going on without it could act in the wrong account.
  if (name != "default" && !settings.profiles.contains(name)) return missing_profile(name);
  auto source = NEAP_TRY(from_environment(settings));
  if (!source && assumes_role(section_named(settings.profiles, name))) return plan_role(settings, name, {});
  if (!source) source = NEAP_TRY(from_web_identity(settings));
  if (!source) source = NEAP_TRY(from_profile(settings, name));
  if (!source) source = NEAP_TRY(from_container(settings));
  if (source) return CredentialPlan{*std::move(source)};
  return CredentialPlan{FromInstanceRole{
      fmt::format("AWS_ACCESS_KEY_ID, a web identity, the profile '{}' in ~/.aws, a container's endpoint", name)}};
}

}  // namespace neap::provider::aws::client
