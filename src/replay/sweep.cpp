#include "replay/sweep.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "replay/trace_formats.h"
#include "spec/nodes.h"

namespace neap::replay {
namespace {

constexpr std::size_t most_values = 32;
constexpr int most_nodes = 100'000;

enum class Scope { cluster, queue, nodeset };

// The queue and the nodeset that a setting is changed in. Empty stands for all.
struct Target {
  std::string_view queue;
  std::string_view nodeset;

  bool has(const Partition& partition) const { return queue.empty() || queue == partition.name; }
  bool has(const Partition& partition, const Nodeset& each) const {
    return has(partition) && (nodeset.empty() || nodeset == each.name);
  }
};

std::optional<int> parse_count(std::string_view text) {
  const std::int64_t count = parse_integer(text).value_or(-1);
  return count >= 0 && count <= most_nodes ? std::optional(static_cast<int>(count)) : std::nullopt;
}

// The file's own SuspendTime would override it, and the sweep would show nothing.
bool set_idle_time(Scenario& scenario, const Target& /*target*/, std::string_view value) {
  Scheduling& scheduling = scenario.spec.scheduling;
  const auto is_suspend_time = [](const SlurmSetting& each) { return equal_ignoring_case(each.key, "SuspendTime"); };
  for (auto& line : scheduling.settings) std::erase_if(line, is_suspend_time);
  for (auto& partition : scheduling.partitions) {
    std::erase_if(partition.settings, is_suspend_time);
    partition.powers_down_on_idle = false;
  }
  scheduling.idle_time = parse_span(value);
  return scheduling.idle_time || value == "-1";
}

bool set_boot_time(Scenario& scenario, const Target& /*target*/, std::string_view value) {
  const auto span = parse_span(value);
  scenario.boot_time = span.value_or(0s);
  return span.has_value();
}

void resize(Scheduling& scheduling, Nodeset& nodeset, int static_nodes, int all) {
  const std::array before{hostlist_in(nodeset.static_nodes), hostlist_in(nodeset.dynamic_nodes)};
  nodeset.static_nodes.count = static_nodes;
  nodeset.dynamic_nodes.count = all - static_nodes;
  if (nodeset.static_nodes.prefix == nodeset.dynamic_nodes.prefix)
    nodeset.dynamic_nodes.first = nodeset.static_nodes.first + static_nodes;
  for (auto& partition : scheduling.partitions) {
    if (std::erase_if(partition.borrowed, [&](const auto& each) { return std::ranges::count(before, each) > 0; }) == 0)
      continue;
    for (const NodeRange* range : {&nodeset.static_nodes, &nodeset.dynamic_nodes}) {
      if (range->count > 0) partition.borrowed.push_back(hostlist_in(*range));
    }
  }
}

// The other count gives way where it must.
template <bool IsMinimum>
bool set_count(Scenario& scenario, const Target& target, std::string_view value) {
  const auto count = parse_count(value);
  if (!count) return false;
  Scheduling& scheduling = scenario.spec.scheduling;
  for (auto& partition : scheduling.partitions) {
    for (auto& nodeset : partition.nodesets) {
      if (!target.has(partition, nodeset)) continue;
      const int least = nodeset.static_nodes.count;
      resize(scheduling, nodeset, IsMinimum ? *count : std::min(least, *count),
             IsMinimum ? std::max(least + nodeset.dynamic_nodes.count, *count) : *count);
    }
  }
  return true;
}

bool set_spares(Scenario& scenario, const Target& target, std::string_view value) {
  const auto count = parse_count(value);
  for (auto& partition : scenario.spec.scheduling.partitions) {
    if (target.has(partition) && partition.borrowed.empty()) partition.spare_nodes = count.value_or(0);
  }
  return count.has_value();
}

template <std::optional<Dollars> Caps::* Cap>
bool set_cap(Scenario& scenario, const Target& /*target*/, std::string_view value) {
  scenario.spec.caps.*Cap = parse_number(value);
  return scenario.spec.caps.*Cap > 0;
}

struct Setting {
  std::string_view name;
  Scope scope{};
  std::string_view takes;
  bool (*set)(Scenario&, const Target&, std::string_view value) = nullptr;  // false for a bad value
};

constexpr std::string_view a_count = "a count of nodes up to 100000";
constexpr auto settings = std::to_array<Setting>({
    {"ScaledownIdletime", Scope::cluster, "minutes, a time such as 30s, or -1 for never", set_idle_time},
    {"MinCount", Scope::nodeset, a_count, set_count<true>},
    {"MaxCount", Scope::nodeset, a_count, set_count<false>},
    {"SpareNodes", Scope::queue, a_count, set_spares},
    {"PerHour", Scope::cluster, "dollars, as a number above 0", set_cap<&Caps::per_hour>},
    {"PerMonth", Scope::cluster, "dollars, as a number above 0", set_cap<&Caps::per_month>},
    {"BootTime", Scope::cluster, "minutes, or a time such as 90s", set_boot_time},
});

Failure bad_sweep(std::string cause, std::string fix) { return fail("usage", std::move(cause), std::move(fix)); }

Result<Target> parse_target(std::string_view text, const Setting& setting, const Spec& spec) {
  if (text.empty()) return Target{};
  const auto slash = text.find('/');
  const Target target{text.substr(0, slash), slash == std::string_view::npos ? "" : text.substr(slash + 1)};
  if (setting.scope == Scope::cluster)
    return bad_sweep(fmt::format("{} is a setting of the whole cluster", setting.name),
                     fmt::format("leave {}. out", text));
  std::vector<std::string> choices;
  for (const auto& partition : spec.scheduling.partitions) {
    choices.push_back(partition.name);
    for (const auto& nodeset : partition.nodesets) {
      if (setting.scope == Scope::nodeset) choices.push_back(fmt::format("{}/{}", partition.name, nodeset.name));
    }
  }
  if (std::ranges::count(choices, text) > 0) return target;
  return bad_sweep(fmt::format("the file has no {} that could have a {}", text, setting.name),
                   fmt::format("name one of {}", fmt::join(choices, ", ")));
}

}  // namespace

std::optional<Duration> parse_span(std::string_view text) {
  const Duration unit = text.ends_with('s') ? 1s : text.ends_with('h') ? 1h : Duration(1min);
  for (const std::string_view suffix : {"s", "m", "min", "h"}) {
    if (!text.ends_with(suffix)) continue;
    text.remove_suffix(suffix.size());
    break;
  }
  const double count = parse_number(trim(text)).value_or(-1);
  if (count < 0 || count * unit > std::chrono::years(1)) return std::nullopt;
  return std::chrono::round<Duration>(count * unit);
}

Result<Sweep> parse_sweep(std::string_view text, const Scenario& base) {
  const auto equals = text.find('=');
  if (equals == std::string_view::npos)
    return bad_sweep(fmt::format("--sweep takes a setting and its values, not {}", text),
                     "write it as ScaledownIdletime=1,5,10");
  const std::string_view path = trim(text.substr(0, equals));
  const auto dot = path.rfind('.');
  const std::string_view part = dot == std::string_view::npos ? "" : path.substr(0, dot);
  const std::string_view name = dot == std::string_view::npos ? path : path.substr(dot + 1);
  const auto* const setting =
      std::ranges::find_if(settings, [&](const Setting& each) { return equal_ignoring_case(each.name, name); });
  if (setting == settings.end()) {
    std::array<std::string_view, settings.size()> names;
    std::ranges::transform(settings, names.begin(), &Setting::name);
    return bad_sweep(fmt::format("{} cannot be swept", name), fmt::format("choose one of {}", fmt::join(names, ", ")));
  }
  const Target target = NEAP_TRY(parse_target(part, *setting, base.spec));
  const auto values = split(text.substr(equals + 1), ',');
  if (values.size() > most_values)
    return bad_sweep(fmt::format("--sweep has {} values", values.size()), fmt::format("give at most {}", most_values));
  Sweep sweep{.setting = fmt::format("{}{}{}", part, part.empty() ? "" : ".", setting->name)};
  for (const auto value : values) {
    Variant& variant = sweep.variants.emplace_back(Variant{std::string(trim(value)), base});
    if (!setting->set(variant.scenario, target, variant.value))
      return bad_sweep(fmt::format("{} cannot be \"{}\"", setting->name, variant.value),
                       fmt::format("give {}", setting->takes));
  }
  return sweep;
}

}  // namespace neap::replay
