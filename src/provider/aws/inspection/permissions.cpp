#include "provider/aws/inspection/permissions.h"

#include "base/parallel.h"
#include "base/text.h"
#include "provider/aws/client/haste.h"
#include "provider/aws/inspection/facts.h"
#include "provider/aws/inspection/rights.h"

namespace neap::provider::aws {
namespace {

// The user or role behind the credentials. Empty for the account's root, whom no policy binds.
Result<std::string> find_principal(const Site& site) {
  std::string arn = NEAP_TRY(site.api->call(ApiService::sts, "GetCallerIdentity", {}))["Arn"].text;
  const auto parts = split(arn, '/');
  if (arn.ends_with(":root")) return "";
  if (parts[0].ends_with(":user")) return arn;
  if (!parts[0].ends_with(":assumed-role") || parts.size() < 2)
    return fail("unsupported", fmt::format("IAM cannot simulate {}", arn),
                "compare its policy with docs/aws-operator-policy.json");
  // A session's ARN leaves the role's path out.
  return NEAP_TRY(site.iam("GetRole", {{"RoleName", std::string(parts[1])}}))["Role"]["Arn"].text;
}

Result<std::vector<Xml>> simulate(const Site& site, const std::string& principal, const Question& question) {
  Parameters parameters{{"PolicySourceArn", principal}, {"ResourceArns.member.1", question.resource}};
  int number = 0;
  for (const auto& [action, sid] : question.actions)
    parameters[fmt::format("ActionNames.member.{}", ++number)] = action;
  number = 0;
  for (const auto& [key, value] : question.context) {
    add_members(parameters, fmt::format("ContextEntries.member.{}", ++number),
                {{"ContextKeyName", key}, {"ContextKeyType", "string"}, {"ContextKeyValues.member.1", value}});
  }
  return site.api->call_for_all(ApiService::iam, "SimulatePrincipalPolicy", parameters, "EvaluationResults");
}

}  // namespace

std::vector<Finding> check_permissions(const Site& site, const Spec& spec) {
  const auto principal = find_principal(site);
  if (!principal) return {unchecked("your permissions", principal.error())};
  if (principal->empty()) return {};
  const auto questions = questions_for(spec);
  std::vector<std::vector<Xml>> answers(questions.size());
  const auto asked = for_each_in_parallel(questions.size(), [&](std::size_t i) -> Result<> {
    const client::Haste haste;
    answers[i] = NEAP_TRY(simulate(site, *principal, questions[i]));
    return {};
  });
  if (!asked) return {unchecked("your permissions", asked.error())};

  std::set<std::string> denied;
  std::set<std::string> statements;
  std::set<std::string> doubtful;
  std::set<std::string> unknown_keys;
  for (std::size_t i = 0; i < questions.size(); ++i) {
    for (const Xml& answer : answers[i]) {
      const auto action = questions[i].actions.find(answer["EvalActionName"].text);
      if (answer["EvalDecision"].text == "allowed" || action == questions[i].actions.end()) continue;
      const auto& missing = answer["MissingContextValues"].children;
      for (const Xml& key : missing) unknown_keys.insert(key.text);
      (missing.empty() ? denied : doubtful).insert(action->first);
      if (missing.empty()) statements.insert(action->second);
    }
  }
  std::vector<Finding> findings;
  if (!denied.empty()) {
    findings.push_back(
        {"denied", Severity::error,
         fmt::format("{} may not call {}, which this cluster needs", *principal, fmt::join(denied, ", ")),
         fmt::format("have an administrator grant what docs/aws-operator-policy.json has under {}",
                     fmt::join(statements, ", "))});
  }
  if (!doubtful.empty()) {
    findings.push_back(
        unchecked(fmt::format("whether you may call {}", fmt::join(doubtful, ", ")),
                  {.cause = fmt::format("your policies make that depend on {}", fmt::join(unknown_keys, ", ")),
                   .fix = "compare them with docs/aws-operator-policy.json"}));
  }
  return findings;
}

}  // namespace neap::provider::aws
