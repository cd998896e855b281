#include "cli/pcluster/validation.h"

#include <algorithm>

#include "base/text.h"
#include "cli/pcluster/standing.h"

namespace neap::cli::pcluster {
namespace {

constexpr auto schema_type = "ConfigSchemaValidator";
constexpr std::string_view schema_codes =
    "unknown_key wrong_type bad_value missing_key null_value conflicting_keys duplicate_key storage_mismatch "
    "reserved_tag placeholder empty_file not_text not_a_cluster_file not_an_image_file no_queues "
    "no_compute_resources";
constexpr std::pair<std::string_view, std::string_view> rule_names[] = {
    {"bad_name", "Name"},
    {"min_above_max", "ComputeResourceSize"},
    {"nested_mount_dir", "OverlappingMountDir"},
    {"reserved_mount_dir", "SharedStorageMountDir"},
    {"reserved_slurm_setting", "CustomSlurmSettings"},
    {"too_many_tags", "ComputeResourceTags"},
    {"unknown_instance_type", "InstanceType"}};

std::string_view level_of(Severity severity) {
  return severity == Severity::error ? "ERROR" : severity == Severity::warning ? "WARNING" : "INFO";
}

}  // namespace

std::string validator_of(const Finding& finding) {
  const std::string& message = finding.message;
  if (const auto open = message.rfind('('); open != std::string::npos && message.ends_with("Validator)"))
    return message.substr(open + 1, message.size() - open - 2);
  if (finding.code.starts_with("yaml_") || std::ranges::count(words_of(schema_codes), finding.code) > 0)
    return schema_type;
  for (const auto& [code, rule] : rule_names) {
    if (code == finding.code) return fmt::format("{}Validator", rule);
  }
  std::string type;
  for (const auto word : split(finding.code, '_')) {
    if (!word.empty()) type += static_cast<char>(std::toupper(word[0])) + std::string(word.substr(1));
  }
  return type + "Validator";
}

Result<> check_suppressions(const Request& request) {
  for (const std::string& value : request.given.all("--suppress-validators")) {
    if (value != "ALL" && (!value.starts_with("type:") || value.ends_with(':')))
      return bad_request(fmt::format("'{}' does not match '^(ALL|type:[A-Za-z0-9]+)$' - 'suppressValidators'", value));
  }
  return {};
}

bool suppresses(const Request& request, std::string_view type) {
  return std::ranges::any_of(request.given.all("--suppress-validators"), [&](const std::string& value) {
    return value == "ALL" || value == fmt::format("type:{}", type);
  });
}

Validation validate(const Request& request, std::span<const Finding> findings) {
  const std::string level = request.given.value("--validation-failure-level");
  const Severity least = level == "INFO" ? Severity::note : level == "WARNING" ? Severity::warning : Severity::error;
  Validation validation;
  std::vector<std::string> schema_faults;
  for (const Finding& finding : findings) {
    const std::string type = validator_of(finding);
    const bool is_unsupported = finding.code == "unsupported";
    const bool is_waived = suppresses(request, type) || (is_unsupported && request.arguments.allow_unsupported);
    // No cluster can follow a file with an error, and a setting that is left out is never left out in silence.
    if (is_waived && finding.severity != Severity::error && !is_unsupported) continue;
    const bool fails_on_aws = finding.code == "aws_limit" && request.arguments.provider != ProviderKind::local;
    const Severity severity = (is_unsupported || fails_on_aws) && !is_waived ? Severity::error : finding.severity;
    if (severity == Severity::error || (severity <= least && !is_waived && finding.code != "not_rehearsed"))
      validation.refuses = true;
    Finding shown = finding;
    if (is_unsupported) shown.fix = is_waived ? "" : "remove it, or go on without it with NEAP_ALLOW_UNSUPPORTED=1";
    if (type == schema_type && severity == Severity::error) {
      schema_faults.push_back(sentence_of(shown));
    } else {
      validation.messages.push_back({{"level", level_of(severity)}, {"type", type}, {"message", sentence_of(shown)}});
    }
  }
  if (schema_faults.empty()) return validation;
  const Document all{
      {"level", "ERROR"}, {"type", schema_type}, {"message", fmt::format("{}", fmt::join(schema_faults, "\n"))}};
  validation.messages.insert(validation.messages.begin(), all);
  return validation;
}

Reply invalid_reply(const Validation& validation, std::string_view what) {
  return {{{"configurationValidationErrors", validation.messages},
           {"message", fmt::format("Invalid {} configuration.", what)}},
          true};
}

Reply dry_run_reply(const Validation& validation) {
  return {{{"message", "Request would have succeeded, but DryRun flag is set."},
           {"validationMessages", validation.messages}},
          true};
}

Reply with_messages(Document body, const Validation& validation) {
  if (!validation.messages.empty()) body["validationMessages"] = validation.messages;
  return {std::move(body)};
}

}  // namespace neap::cli::pcluster
