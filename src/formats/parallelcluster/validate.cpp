#include "formats/parallelcluster/validate.h"

#include <algorithm>

#include "base/text.h"
#include "formats/parallelcluster/unknown_key.h"
#include "formats/parallelcluster/values.h"

namespace neap::formats::parallelcluster {
namespace {

bool says_something(const Setting& setting) {
  if (!setting.is_set() || setting.node().kind == yaml::Kind::null) return false;
  return setting.node().kind != yaml::Kind::list || !setting.node().items.empty();
}

struct Walk {
  Strictness strictness;
  Strays strays;
  std::vector<const Key*> ancestors;
};

void check_presence(const Setting& section, const Key& key, Report& report) {
  if (!key.is_required || section.node().find(key.name) != nullptr || is_misspelt_in(section, key.name)) return;
  if (key.alternative.empty()) {
    report.error(section.position(), {"missing_key", fmt::format("{} has no {}", section.path(), key.name),
                                      fmt::format("add {} with {}", key.name, wanted_for(section[key.name]))});
    return;
  }
  // A reservation has a type of its own.
  const bool may_reserve = section.key().find("CapacityReservationTarget") != nullptr;
  if (may_reserve && section["CapacityReservationTarget"]["CapacityReservationId"].is_set()) return;
  const Setting alternative = section[key.alternative];
  const bool is_reported_elsewhere =
      alternative.is_set() ? value_error(alternative).has_value() : is_misspelt_in(section, key.alternative);
  if (says_something(alternative) || is_reported_elsewhere) return;
  report.error(section.position(),
               {"missing_key", fmt::format("{} has neither {} nor any {}", section.path(), key.name, key.alternative),
                fmt::format("add {}, or {} with at least one item", key.name, key.alternative)});
}

void check_rivals(const Setting& section, const Setting& child, Report& report) {
  const auto name = child.key().name;
  for (const auto rival : words_of(child.key().rivals)) {
    if (!says_something(child) || !says_something(section[rival])) continue;
    report.error(std::max(child.position(), section[rival].position()),
                 {"conflicting_keys", fmt::format("{} has both {} and {}", section.path(), rival, name),
                  fmt::format("remove either {} or {}", rival, name)});
  }
}

void check_value(const Setting& setting, Walk& walk, Report& report);

void check_section(const Setting& section, Walk& walk, Report& report) {
  walk.ancestors.push_back(&section.key());
  std::set<std::string_view> emptied;
  for (const auto& entry : section.node().entries) {
    if (section.key().find(entry.key) != nullptr) continue;
    const bool is_last = report.is_full();
    Error error = unknown_key(section, entry.key, walk.ancestors);
    if (const Key* owner = owner_of(section, entry)) {
      emptied.insert(owner->name);
      error.fix = fmt::format("indent it further, under {}", owner->name);
    }
    report.error(entry.position, std::move(error));
    if (is_last) break;
  }
  for (const Key& key : section.key().keys) {
    if (walk.strays.contains(key.name) || (!key.alternative.empty() && walk.strays.contains(key.alternative))) continue;
    if (walk.strictness.needs_networks || key.name != "Networking") check_presence(section, key, report);
  }
  for (const Setting& child : section.children()) {
    check_rivals(section, child, report);
    if (!emptied.contains(child.key().name)) check_value(child, walk, report);
  }
  walk.ancestors.pop_back();
}

void check_value(const Setting& setting, Walk& walk, Report& report) {
  if (walk.strictness.has_local_images && setting.key().name == "CustomAmi" &&
      setting.node().kind == yaml::Kind::scalar)
    return;
  if (auto error = value_error(setting)) {
    report.error(setting.value_position(), *std::move(error));
  } else if (auto warning = value_warning(setting)) {
    report.warning(setting.value_position(), *std::move(warning));
  } else if (setting.key().type == Type::section && !setting.is_list()) {
    check_section(setting, walk, report);
  }
  for (const Setting& item : setting.items()) check_value(item, walk, report);
}

// It only turns off things that neap does not do anyway, as `Efa: {Enabled: false}` does.
bool asks_for_nothing(const Setting& setting) {
  if (setting.is_list()) return setting.items().empty();
  if (setting.key().type == Type::section) return std::ranges::all_of(setting.children(), asks_for_nothing);
  return setting.key().type == Type::boolean && !setting.is_true();
}

void report_unhonoured(const Setting& setting, ProviderKind provider, Support of_section, Report& report) {
  const Support support = support_of(setting.key(), provider, of_section);
  if (support != Support::missing) {
    for (const Setting& item : setting.items()) report_unhonoured(item, provider, support, report);
    for (const Setting& child : setting.children()) report_unhonoured(child, provider, support, report);
  } else if (provider != ProviderKind::aws) {
    report.note(setting.position(),
                {"not_rehearsed", fmt::format("{} is not rehearsed: a local cluster runs without it", setting.path()),
                 "nothing to change; just do not count on a local cluster to test it"});
  } else if (!asks_for_nothing(setting)) {
    const std::string_view why = setting.key().why_not;
    report.warning(
        setting.position(),
        {"unsupported", fmt::format("{} is not supported on AWS{}{}", setting.path(), why.empty() ? "" : ": ", why),
         "remove it, or go on without it with up --allow-unsupported"});
  }
}

}  // namespace

void validate(const Setting& file, Strictness strictness, Report& report) {
  Walk walk{.strictness = strictness, .strays = strays_in(file)};
  check_value(file, walk, report);
}

Support support_of(const Key& key, ProviderKind provider, Support of_section) {
  const Support stated = provider == ProviderKind::aws ? key.aws : key.local;
  if (stated != Support::unstated && of_section != Support::missing) return stated;
  return of_section == Support::wholly_honoured ? of_section : Support::missing;
}

void report_unhonoured(const Setting& file, ProviderKind provider, Report& report) {
  report_unhonoured(file, provider, Support::honoured, report);
}

}  // namespace neap::formats::parallelcluster
