#include "formats/parallelcluster/machines.h"

#include <algorithm>
#include <set>

#include "formats/parallelcluster/values.h"
#include "formats/spelling.h"

namespace neap::formats::parallelcluster {
namespace {

void mention(const std::string& text, const Place& place, Mentions& mentions) {
  Place& first = mentions.emplace(text, place).first->second;
  first = std::min(first, place);
}

// A section holds either one Script or InstanceType, or a list of sections that each hold one.
std::vector<Setting> itself_or_items(const Setting& section, std::string_view list) {
  auto items = section.key().find(list) != nullptr ? section[list].items() : std::vector<Setting>{};
  if (items.empty()) items.push_back(section);
  return items;
}

bool is_script_source(std::string_view source) {
  if (source.empty() || has_control_character(source)) return false;
  const auto is_url_of = [&](std::string_view scheme) { return source.starts_with(scheme) && source != scheme; };
  return !source.contains("://") || is_url_of("s3://") || is_url_of("gs://") || is_url_of("https://");
}

std::vector<Script> read_scripts(const Setting& action, Mentions& mentions, Report& report) {
  std::vector<Script> scripts;
  for (const Setting& step : itself_or_items(action, "Sequence")) {
    const Setting setting = step["Script"];
    const auto source = read_source(setting, report);
    if (!source) continue;
    mention(*source, report.place(setting.value_position()), mentions);
    Script script{.source = *source};
    for (const Setting& argument : step["Args"].items()) script.args.push_back(argument.node().text);
    scripts.push_back(std::move(script));
  }
  return scripts;
}

}  // namespace

std::optional<std::string> read_source(const Setting& setting, Report& report) {
  auto source = setting.text();
  if (source && !is_script_source(*source)) {
    report.error(
        setting.value_position(),
        {"bad_script_source", fmt::format("{} is '{}', which neap cannot fetch", setting.path(), excerpt(*source)),
         "write an s3://, gs:// or https:// URL, or the path of a file"});
  }
  return source;
}

std::vector<std::string> read_instance_types(const Setting& owner, Mentions& mentions, Report& report) {
  std::vector<std::string> types;
  std::set<std::string> seen;
  for (const Setting& item : itself_or_items(owner, "Instances")) {
    const Setting setting = item["InstanceType"];
    const auto type = setting.text();
    if (!type) continue;
    // The type becomes a feature in slurm.conf, where other punctuation has meaning.
    if (!is_word(*type, ".-_")) {
      Error error = placeholder_error(setting).value_or(
          Error{"bad_value", fmt::format("{} is '{}', which is not an instance type", setting.path(), excerpt(*type))});
      error.fix = "write one instance type, such as c5.xlarge";
      report.error(setting.value_position(), std::move(error));
    } else if (!seen.insert(*type).second) {
      report.error(
          setting.value_position(),
          {"duplicate_name", fmt::format("{} lists {} twice", owner.path(), excerpt(*type)), "remove one of the two"});
    }
    mention(*type, report.place(setting.value_position()), mentions);
    types.push_back(*type);
  }
  return types;
}

Actions read_actions(const Setting& custom_actions, Mentions& mentions, Report& report) {
  const bool can_update = custom_actions.key().find("OnNodeUpdated") != nullptr;
  return {.on_start = read_scripts(custom_actions["OnNodeStart"], mentions, report),
          .on_configured = read_scripts(custom_actions["OnNodeConfigured"], mentions, report),
          .on_updated =
              can_update ? read_scripts(custom_actions["OnNodeUpdated"], mentions, report) : std::vector<Script>{}};
}

}  // namespace neap::formats::parallelcluster
