#include "formats/toolkit/blueprint.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "formats/spelling.h"
#include "formats/yaml/parse.h"
#include "formats/yaml/scalars.h"

namespace neap::formats::toolkit {
namespace {

// The keys of one kind of section, as words between spaces.
struct Section {
  std::string_view name;
  std::string_view required;
  std::string_view optional;
  std::string_view for_terraform;
};

constexpr Section top_level{
    "the blueprint", "blueprint_name deployment_groups", "vars validators validation_level ghpc_version Neap",
    "terraform_backend_defaults terraform_providers toolkit_modules_url toolkit_modules_version"};
constexpr Section group_section{"a group", "group modules", "kind", "terraform_backend terraform_providers"};
constexpr Section module_section{"a module", "id source", "kind use settings",
                                 "outputs required_apis wrapsettingswith"};
constexpr Section validator_section{"a validator", "validator", "inputs skip", ""};
constexpr Section deployment_section{"a deployment file", "", "vars", "terraform_backend_defaults"};

constexpr std::string_view offline_validators[] = {"test_module_not_used", "test_deployment_variable_not_used"};

bool has_kind(const yaml::Node& node, yaml::Kind kind, std::string_view what, Report& report) {
  if (node.kind == kind) return true;
  const auto* const wanted = kind == yaml::Kind::map    ? "'key: value' lines"
                             : kind == yaml::Kind::list ? "a list, each item on a line that starts with '- '"
                                                        : "a single value";
  report.error(node.position,
               {node.kind == yaml::Kind::null ? "null_value" : "wrong_type",
                fmt::format("{} is {}", what, node.kind == yaml::Kind::null ? "empty" : "of the wrong kind"),
                fmt::format("write {}", wanted)});
  return false;
}

bool has_key(const Section& section, std::string_view key) {
  const auto is_in = [&](std::string_view names) { return std::ranges::count(words_of(names), key) > 0; };
  return is_in(section.required) || is_in(section.optional) || is_in(section.for_terraform);
}

// For a key that is unknown in `section`, but would be right at another indentation.
std::optional<std::string> indentation_fix(const yaml::Node& node, const Section& section, const yaml::Entry& entry) {
  constexpr std::array levels{&top_level, &group_section, &module_section};
  const auto* const own = std::ranges::find(levels, &section);
  for (const auto* level = levels.begin(); level != levels.end() && own != levels.end(); ++level) {
    if (has_key(**level, entry.key))
      return fmt::format("it is a key of {}; indent it {}", (*level)->name, level < own ? "less" : "further");
  }
  if (const yaml::Entry* source = node.find("source"); source != nullptr && &section == &module_section) {
    const ModuleType* const type = identify(source->value.text).type;
    if (type != nullptr && inputs_of(*type).contains(entry.key))
      return "it is a setting; indent it further, under settings";
  }
  if (&entry != node.entries.data() && std::prev(&entry)->key == "vars" && entry.value.kind == yaml::Kind::scalar)
    return "if it is a variable, indent it further, under vars";
  return std::nullopt;
}

// False if it is no section at all.
bool check_keys(const yaml::Node& node, const Section& section, Report& report) {
  if (!has_kind(node, yaml::Kind::map, section.name, report)) return false;
  const std::string all = fmt::format("{} {} {}", section.required, section.optional, section.for_terraform);
  const auto names = words_of(all);
  std::set<std::string_view> misspelt;
  for (const auto& entry : node.entries) {
    if (std::ranges::count(names, entry.key) == 0) {
      misspelt.insert(closest_word(entry.key, names).value_or(""));
      const auto moved = report.is_full() ? std::nullopt : indentation_fix(node, section, entry);
      report.error(entry.position,
                   {"unknown_key", fmt::format("{} is not a key of {}", excerpt(entry.key), section.name),
                    suggestion(entry.key, names,
                               moved.value_or(fmt::format("remove it, or use one of {}", fmt::join(names, ", "))))});
    } else if (std::ranges::count(words_of(section.for_terraform), entry.key) > 0) {
      report.note(entry.position, {"not_rehearsed", fmt::format("{} has no effect: neap runs no Terraform", entry.key),
                                   "nothing to change"});
    }
  }
  for (const auto name : words_of(section.required)) {
    if (node.find(name) != nullptr || misspelt.contains(name)) continue;
    report.error(node.position,
                 {"missing_key", fmt::format("{} has no {}", section.name, name), fmt::format("add {}", name)});
  }
  return true;
}

// Null if it is absent, or of another kind. Only a list or a map may be left empty.
const yaml::Node& child(const yaml::Node& section, std::string_view key, yaml::Kind kind, Report& report) {
  static const yaml::Node none;
  const yaml::Entry* const entry = section.find(key);
  if (entry == nullptr || (entry->value.kind == yaml::Kind::null && kind != yaml::Kind::scalar)) return none;
  return has_kind(entry->value, kind, key, report) ? entry->value : none;
}

std::string choice(const yaml::Node& section, std::string_view key, std::string_view choices, Report& report) {
  const yaml::Node& node = child(section, key, yaml::Kind::scalar, report);
  const auto words = words_of(choices);
  if (!node.text.empty() && std::ranges::count(words, node.text) == 0) {
    report.error(node.position,
                 {"bad_value", fmt::format("{} is '{}', which is not among its choices", key, excerpt(node.text)),
                  suggestion(node.text, words, fmt::format("write one of {}", fmt::join(words, ", ")))});
  }
  return node.text;
}

// False if it is no name, or one that is taken.
bool claim_name(const yaml::Node& name, std::string_view what, std::map<std::string, int>& taken, Report& report) {
  if (name.kind == yaml::Kind::null) return false;
  const auto is_allowed = [](unsigned char c) { return c >= 0x80 || std::isalnum(c) != 0 || c == '-' || c == '_'; };
  if (name.text.empty() || name.text.size() > 255 || name.text == "vars" ||
      !std::ranges::all_of(name.text, is_allowed)) {
    report.error(name.position, {"bad_name", fmt::format("'{}' cannot name a {}", excerpt(name.text), what),
                                 "use letters, digits, - and _, and not 'vars'"});
    return false;
  }
  const auto [first, is_new] = taken.emplace(name.text, name.position.line);
  if (!is_new) {
    report.error(name.position,
                 {"duplicate_name",
                  fmt::format("the {} {} repeats the name on line {}", what, excerpt(name.text), first->second),
                  "give each its own name"});
  }
  return is_new;
}

void report_source(const Module& module, const Source& source, Report& report) {
  if (source.is_a_copy) {
    report.warning(module.position,
                   unsupported(fmt::format("neap runs no Terraform, so it takes {} for the built-in modules/{}",
                                           excerpt(module.source), source.type->path)));
  }
  if (source.type != nullptr) return;
  Error error = unsupported(
      fmt::format("neap does not implement the module {} ({})", excerpt(module.source), excerpt(module.id)));
  std::vector<std::string_view> names;
  for (const ModuleType& type : module_types) names.push_back(type.path.substr(type.path.rfind('/') + 1));
  if (const auto meant = closest_word(module.source.substr(module.source.rfind('/') + 1), names)) {
    const auto index = std::ranges::find(names, *meant) - names.begin();
    error.fix = fmt::format("did you mean {}? Else {}", module_types[index].path, error.fix);
  }
  report.warning(module.position, std::move(error));
}

std::optional<Module> read_module(const yaml::Node& node, std::map<std::string, int>& ids, Report& report) {
  if (!check_keys(node, module_section, report)) return std::nullopt;
  const yaml::Node& id = child(node, "id", yaml::Kind::scalar, report);
  const yaml::Node& source = child(node, "source", yaml::Kind::scalar, report);
  Module module{.id = id.text,
                .position = source.position,
                .source = source.text,
                .is_packer = choice(node, "kind", "terraform packer", report) == "packer",
                .settings = child(node, "settings", yaml::Kind::map, report)};
  for (const auto& used : child(node, "use", yaml::Kind::list, report).items) {
    if (has_kind(used, yaml::Kind::scalar, "an item of use", report)) module.uses.push_back(used);
  }
  if (!claim_name(id, "module", ids, report)) return std::nullopt;
  if (source.kind == yaml::Kind::null) return module;
  const Source identified = identify(source.text);
  module.type = identified.type;
  report_source(module, identified, report);
  return module;
}

void read_groups(const yaml::Node& groups, Blueprint& blueprint, Report& report) {
  std::map<std::string, int> names;
  std::map<std::string, int> ids;
  int number = 0;
  for (const auto& group : groups.items) {
    ++number;
    if (!check_keys(group, group_section, report)) continue;
    claim_name(child(group, "group", yaml::Kind::scalar, report), "group", names, report);
    choice(group, "kind", "terraform packer", report);
    const auto& modules = child(group, "modules", yaml::Kind::list, report).items;
    if (const auto* const list = group.find("modules"); list != nullptr && modules.empty())
      report.error(list->position,
                   {"null_value", "the group has no modules", "list at least one, or remove the group"});
    for (const auto& node : modules) {
      if (auto module = read_module(node, ids, report))
        blueprint.modules.emplace_back(*std::move(module)).group = number;
    }
  }
}

void read_validators(const yaml::Node& root, Blueprint& blueprint, Report& report) {
  std::set<std::string>& skipped = blueprint.skipped_validators;
  const std::string level = choice(root, "validation_level", "ERROR WARNING IGNORE 0 1 2", report);
  if (level == "IGNORE" || level == "2")
    skipped = {std::string(offline_validators[0]), std::string(offline_validators[1])};
  for (const auto& validator : child(root, "validators", yaml::Kind::list, report).items) {
    if (!check_keys(validator, validator_section, report)) continue;
    const yaml::Node& name = child(validator, "validator", yaml::Kind::scalar, report);
    if (yaml::to_boolean(child(validator, "skip", yaml::Kind::scalar, report)) == true) {
      skipped.insert(name.text);
    } else if (std::ranges::count(offline_validators, name.text) == 0) {
      blueprint.cloud_validators.emplace_back(name).position = validator.position;
    }
  }
}

void add_variables(const yaml::Node& section, Blueprint& blueprint, Report& report) {
  for (const auto& entry : child(section, "vars", yaml::Kind::map, report).entries) blueprint.vars[entry.key] = entry;
}

// One record of CSV: a field with commas is in double quotes, inside which a quote is doubled.
std::optional<std::vector<std::string>> csv_fields(std::string_view record) {
  std::vector<std::string> fields(1);
  bool quoted = false;
  for (std::size_t i = 0; i < record.size(); ++i) {
    if (quoted && record.substr(i).starts_with("\"\"")) {
      fields.back() += record[i++];
    } else if (record[i] == '"' && (quoted || fields.back().empty())) {
      quoted = !quoted;
    } else if (record[i] == ',' && !quoted) {
      fields.emplace_back();
    } else {
      fields.back() += record[i];
    }
  }
  return quoted ? std::nullopt : std::optional(fields);
}

void add_flag_variables(const std::string& argument, Blueprint& blueprint, Report& report) {
  constexpr auto fix = R"(write name=value,name=value; put a field with commas in quotes, as in '"zones=[a,b]"')";
  const auto fields = csv_fields(argument);
  for (const std::string& field : fields.value_or(std::vector{argument})) {
    const Position position{.file = report.add_file("--vars " + excerpt(field.substr(0, field.find('='))))};
    const auto equals = field.find('=');
    const std::string name(trim(field.substr(0, equals)));
    if (!fields || equals == std::string::npos || name.empty()) {
      report.error(position, {"bad_vars", fmt::format("'{}' is not name=value", excerpt(field)), fix});
      continue;
    }
    const std::string text = field.substr(equals + 1);
    Report ignored("");
    auto value = trim(text).empty() || text == "null" ? yaml::Node{.position = position}
                                                      : yaml::parse(text, ignored, position.file);
    if (!value) report.error(position, {"bad_vars", fmt::format("'{}' is not a YAML value", excerpt(text)), fix});
    blueprint.vars[name] = {name, position, std::move(value).value_or(yaml::Node{.position = position})};
  }
}

}  // namespace

bool is_blueprint(const yaml::Node& root) {
  return root.find("blueprint_name") != nullptr || root.find("deployment_groups") != nullptr;
}

Blueprint read_blueprint(const yaml::Node& root, Report& report) {
  Blueprint blueprint{.position = root.find("vars") != nullptr ? root.find("vars")->position : root.position};
  check_keys(root, top_level, report);
  const auto& name = child(root, "blueprint_name", yaml::Kind::scalar, report);
  blueprint.name = name.text;
  if (name.kind == yaml::Kind::scalar && !is_label(name.text)) {
    report.error(name.position,
                 {"bad_name", fmt::format("blueprint_name is '{}', which is not a label", excerpt(name.text)),
                  "use at most 63 lower-case letters, digits, - and _"});
  }
  add_variables(root, blueprint, report);
  read_validators(root, blueprint, report);
  read_groups(child(root, "deployment_groups", yaml::Kind::list, report), blueprint, report);
  blueprint.is_whole = !report.has_errors();
  return blueprint;
}

void override_variables(Blueprint& blueprint, const Extras& extras, Report& report) {
  if (!extras.deployment_path.empty()) {
    const auto root = yaml::parse(extras.deployment, report, report.add_file(extras.deployment_path));
    if (root && check_keys(*root, deployment_section, report)) add_variables(*root, blueprint, report);
  }
  for (const std::string& argument : extras.vars) add_flag_variables(argument, blueprint, report);
}

bool is_module_key(std::string_view key) { return has_key(module_section, key); }

bool is_label(std::string_view text) {
  const auto is_allowed = [](unsigned char c) {
    return c >= 0x80 || std::islower(c) != 0 || std::isdigit(c) != 0 || c == '-' || c == '_';
  };
  const auto characters = std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; });
  return characters >= 1 && characters <= 63 && std::ranges::all_of(text, is_allowed);
}

Error not_rehearsed(std::string_view what) {
  return {"not_rehearsed", fmt::format("{} is not rehearsed: a local cluster runs without it", what),
          "nothing to change; just do not count on a local cluster to test it"};
}

Error unsupported(std::string cause) {
  return {"unsupported", std::move(cause), "remove it, or go on without it with up --allow-unsupported"};
}

}  // namespace neap::formats::toolkit
