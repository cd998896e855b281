#include "cli/gcluster/policy.h"

#include <algorithm>

#include "formats/spelling.h"

namespace neap::cli::gcluster {
namespace {

struct Validator {
  std::string_view name;
  std::string_view code;  // of neap's finding for the same
};

constexpr Validator known_validators[] = {{"test_module_not_used", "unused_module"},
                                          {"test_deployment_variable_not_used", "unused_variable"},
                                          {"test_project_exists", "no_project"},
                                          {"test_apis_enabled", "api_disabled"},
                                          {"test_region_exists", "wrong_region"},
                                          {"test_zone_exists", "wrong_region"},
                                          {"test_zone_in_region", "wrong_region"},
                                          {"test_machine_type_in_zone", "unknown_instance_type"},
                                          {"test_disk_type_in_zone", ""},
                                          {"test_reservation_exists", "not_found"},
                                          {"test_quota_availability", "quota"},
                                          {"test_gcsfuse_iam_role_exists", ""}};

bool is_skipped(const Finding& finding, const Validators& validators) {
  return validators.level == "IGNORE" || std::ranges::any_of(known_validators, [&](const Validator& each) {
           return each.code == finding.code && validators.skipped.contains(std::string(each.name));
         });
}

}  // namespace

std::vector<Finding> judge_offline(std::vector<Finding> findings, const Validators& validators) {
  const auto is_a_validators = [](const Finding& each) {
    return each.code == "unused_module" || each.code == "unused_variable";
  };
  std::erase_if(findings, [&](const Finding& each) { return is_a_validators(each) && is_skipped(each, validators); });
  for (Finding& finding : findings) {
    if (!is_a_validators(finding) || validators.level != "ERROR") continue;
    finding.severity = Severity::error;
    finding.fix += "; or go on with -l WARNING";
  }
  return findings;
}

bool asks_the_cloud(const Validators& validators) { return validators.level != "IGNORE"; }

std::vector<Finding> judge_online(std::vector<Finding> findings, const Validators& validators) {
  std::erase_if(findings, [&](const Finding& each) { return is_skipped(each, validators); });
  for (Finding& finding : findings) {
    if (finding.severity != Severity::error) continue;
    if (validators.level == "WARNING") {
      finding.severity = Severity::warning;
    } else {
      finding.fix += "; or go on with -l WARNING";
    }
  }
  return findings;
}

Result<> check_validator_names(const std::set<std::string>& names) {
  std::vector<std::string_view> known;
  for (const Validator& each : known_validators) known.push_back(each.name);
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) == 0)
      return fail("usage", fmt::format("there is no validator {}", name),
                  formats::suggestion(name, known, fmt::format("name one of {}", fmt::join(known, ", "))));
  }
  return {};
}

Result<std::vector<formats::toolkit::GroupOutline>> groups_left_out(const formats::toolkit::Outline& outline,
                                                                    const std::set<std::string>& only,
                                                                    const std::set<std::string>& skip) {
  if (!only.empty() && !skip.empty()) return fail("usage", "--only and --skip exclude each other", "give one of them");
  std::set<std::string> unknown = only.empty() ? skip : only;
  std::vector<std::string> names;
  std::vector<formats::toolkit::GroupOutline> left_out;
  for (const auto& group : outline.groups) {
    names.push_back(group.name);
    unknown.erase(group.name);
    if (only.empty() ? skip.contains(group.name) : !only.contains(group.name)) left_out.push_back(group);
  }
  if (!unknown.empty())
    return fail("usage", fmt::format("the blueprint has no group {}", *unknown.begin()),
                fmt::format("name one of {}", fmt::join(names, ", ")));
  for (const auto& group : left_out) {
    if (!group.is_neaps) continue;
    return fail("partial_deployment",
                fmt::format("the group {} is part of the cluster, which neap makes and deletes whole", group.name),
                "leave the flag out; what has not changed is not touched");
  }
  return left_out;
}

}  // namespace neap::cli::gcluster
