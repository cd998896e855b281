#include "formats/toolkit/expansion.h"

#include <algorithm>
#include <filesystem>
#include <limits>

#include "base/text.h"
#include "formats/toolkit/wiring.h"
#include "formats/yaml/emit.h"
#include "formats/yaml/parse.h"

namespace neap::formats::toolkit {
namespace {

Failure first_error(Report report) {
  for (const Finding& finding : std::move(report).in_file_order()) {
    if (finding.severity == Severity::error)
      return fail(finding.code, fmt::format("{}:{}: {}", finding.place->path, finding.place->line, finding.message),
                  finding.fix);
  }
  return fail("not_a_blueprint", "the file is not a Cluster Toolkit blueprint", "name one that has deployment_groups");
}

const yaml::Node& below(const yaml::Node& map, std::string_view key) {
  static const yaml::Node none;
  const yaml::Entry* const entry = map.find(key);
  return entry != nullptr ? entry->value : none;
}

// It is added if need be.
yaml::Node& slot(yaml::Node& map, std::string_view key) {
  map.kind = yaml::Kind::map;
  const auto found = std::ranges::find(map.entries, key, &yaml::Entry::key);
  return (found != map.entries.end() ? *found : map.entries.emplace_back(yaml::Entry{.key = std::string(key)})).value;
}

yaml::Node text_node(std::string text, bool is_bare) {
  return {.kind = yaml::Kind::scalar, .text = std::move(text), .bare = is_bare};
}

// Expressions by input. None if a module of which neap knows nothing has a say.
std::map<std::string, std::string> implied_settings(const Module& module, const Blueprint& blueprint) {
  if (module.type == nullptr) return {};
  const auto& inputs = inputs_of(*module.type);
  std::map<std::string, std::string> implied;
  for (const yaml::Node& use : module.uses) {
    const auto used = std::ranges::find(blueprint.modules, use.text, &Module::id);
    if (used == blueprint.modules.end() || used->type == nullptr) return {};
    for (const auto name : words_of(used->type->outputs)) {
      const auto input = inputs.find(name);
      if (input == inputs.end() || module.settings.find(name) != nullptr) continue;
      std::string& wire = implied[std::string(name)];
      const std::string output = fmt::format("module.{}.{}", used->id, name);
      if (input->second.kind == Kind::list) {
        wire = fmt::format("flatten([{}{}{}])", output, wire.empty() ? "" : ", ", wire);
      } else if (wire.empty()) {
        wire = output;
      }
    }
  }
  for (const auto& [name, variable] : blueprint.vars) {
    // Labels are merged instead.
    if (inputs.contains(name) && name != "labels" && module.settings.find(name) == nullptr)
      implied.emplace(name, "var." + name);
  }
  return implied;
}

void add_labels(yaml::Node& vars, const std::map<std::string, std::string>& labels) {
  for (const auto& [key, value] : labels) {
    yaml::Node& own = slot(vars, "labels");
    if (own.kind == yaml::Kind::scalar && own.text.starts_with("$(") && own.text.ends_with(')')) {
      own = text_node(fmt::format(R"($(merge({{"{}" = "{}"}}, {}))", key, value, own.text.substr(2)), false);
    } else if (own.find(key) == nullptr) {
      slot(own, key) = text_node(value, false);
    }
  }
}

}  // namespace

Result<Outline> outline_of(const std::string& path, std::string_view content, const Extras& extras) {
  Report report(path);
  const auto root = yaml::parse(content, report);
  if (!root || !is_blueprint(*root)) return first_error(std::move(report));
  Blueprint blueprint = read_blueprint(*root, report);
  Report overrides = report.sibling();
  override_variables(blueprint, extras, overrides);
  if (overrides.has_errors()) return first_error(std::move(overrides));
  Evaluator evaluator(report);
  const Wired wired = wire(blueprint, ProviderKind::local, {extras, evaluator, report});
  if (wired.deployment_name.empty()) return first_error(std::move(report));

  Outline outline{.deployment_name = wired.deployment_name,
                  .is_for_local = below(below(*root, "Neap"), "Provider").text == "local",
                  .skipped_validators = blueprint.skipped_validators};
  for (const yaml::Node& group : below(*root, "deployment_groups").items) {
    if (!outline.groups.empty()) outline.groups.back().next_line = group.position.line;
    outline.groups.push_back({below(group, "group").text, false, group.position.line, std::numeric_limits<int>::max()});
  }
  for (const WiredModule& each : wired.modules) {
    const ModuleType* const type = each.module->type;
    if (type == nullptr) continue;
    outline.groups.at(each.module->group - 1).is_neaps = true;
    const bool is_controller = type->role == ModuleRole::controller_v5 || type->role == ModuleRole::controller_v6;
    if (const Value project = each.inputs["project_id"];
        is_controller && outline.project.empty() && project.is(Kind::text))
      outline.project = project.text();
  }
  return outline;
}

Result<std::string> expand(std::string_view content, const Extras& extras, const Additions& additions) {
  Report report("the blueprint");
  auto root = yaml::parse(content, report);
  if (!root || !is_blueprint(*root)) return first_error(std::move(report));
  Blueprint blueprint = read_blueprint(*root, report);
  override_variables(blueprint, extras, report);
  if (report.has_errors()) return first_error(std::move(report));

  for (const auto& [name, entry] : blueprint.vars) slot(slot(*root, "vars"), name) = entry.value;
  add_labels(slot(*root, "vars"), additions.labels);
  if (const std::string image = below(below(below(*root, "Neap"), "Local"), "Image").text; !image.empty())
    slot(slot(slot(*root, "Neap"), "Local"), "Image") =
        text_node(std::filesystem::path(additions.folder) / image, false);
  auto module = blueprint.modules.begin();
  for (yaml::Node& group : slot(*root, "deployment_groups").items) {
    for (yaml::Node& written : slot(group, "modules").items) {
      for (const auto& [input, expression] : implied_settings(*module++, blueprint))
        slot(slot(written, "settings"), input) = text_node(fmt::format("(({}))", expression), true);
    }
  }
  return yaml::emit(*root);
}

}  // namespace neap::formats::toolkit
