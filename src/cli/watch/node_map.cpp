#include "cli/watch/node_map.h"

#include <algorithm>
#include <unordered_map>

#include "base/hostlist.h"

namespace neap::cli::watch {
namespace {

Look look_of(std::string_view condition) {
  if (condition == "off") return Look::off;
  if (condition == "idle" || condition == "ready") return Look::idle;
  if (condition == "busy") return Look::busy;
  if (condition == "booting" || condition == "waiting") return Look::booting;
  return condition == "departing" ? Look::departing : Look::trouble;
}

std::size_t parts_of(std::size_t whole, std::size_t part) { return (whole + part - 1) / part; }

Look loudest_of(std::span<const Look> nodes) { return nodes.empty() ? Look::off : std::ranges::max(nodes); }

void join_quietest(std::vector<Strip>& strips, std::size_t most) {
  if (strips.size() <= most) return;
  std::ranges::sort(strips, {}, [](const Strip& strip) {
    return std::pair(-static_cast<int>(loudest_of(strip.nodes)), strip.label);
  });
  Strip others{.label = fmt::format("{} others", strips.size() - most + 1)};
  for (const Strip& strip : std::span(strips).subspan(most - 1))
    others.nodes.insert(others.nodes.end(), strip.nodes.begin(), strip.nodes.end());
  strips.resize(most);
  strips.back() = std::move(others);
}

// 1, 2, 5, 10, 20, ...
std::size_t next_round_number(std::size_t number) {
  return std::to_string(number).starts_with('2') ? number * 5 / 2 : number * 2;
}

}  // namespace

char mark_of(Look look) { return std::string_view(".o#+-!").at(std::to_underlying(look)); }

std::string_view name_of(Look look) {
  static constexpr std::array names{"off", "idle", "busy", "booting", "leaving", "trouble"};
  return names.at(std::to_underlying(look));
}

std::vector<Strip> strips_of(const Spec& spec, const Status& status) {
  std::unordered_map<NodeName, Look> looks;
  for (const NodeStatus& node : status.nodes) looks[node.name] = look_of(node.condition);
  for (const Finding& finding : status.findings) {
    // A spent cap is no fault of the nodes.
    if (finding.severity == Severity::note || finding.code == "monthly_cap") continue;
    for (auto& name : expand_hostlist(finding.nodes).value_or(std::vector<std::string>()))
      looks[NodeName(std::move(name))] = Look::trouble;
  }
  std::vector<Strip> strips;
  for (const Group& group : groups_of(spec)) {
    Strip strip{.label = group.name.text()};
    for (const auto* names : {&group.static_nodes, &group.dynamic_nodes}) {
      for (const NodeName& name : *names) {
        const auto known = looks.extract(name);
        strip.nodes.push_back(known ? known.mapped() : Look::off);
      }
    }
    if (!strip.nodes.empty()) strips.push_back(std::move(strip));
  }
  Strip unlisted{.label = "not in the file"};
  for (const NodeStatus& node : status.nodes) {
    if (const auto known = looks.extract(node.name)) unlisted.nodes.push_back(known.mapped());
  }
  if (!unlisted.nodes.empty()) strips.push_back(std::move(unlisted));
  return strips;
}

NodeMap fit_map(std::vector<Strip> strips, std::size_t marks_per_row, std::size_t most_rows) {
  join_quietest(strips, most_rows);
  const auto rows_at = [&](std::size_t scale) {
    std::size_t rows = 0;
    for (const Strip& strip : strips) rows += parts_of(strip.nodes.size(), scale * marks_per_row);
    return rows;
  };
  NodeMap map;
  while (rows_at(map.nodes_per_mark) > most_rows) map.nodes_per_mark = next_round_number(map.nodes_per_mark);
  for (Strip& strip : strips) {
    for (std::size_t mark = 0; mark < parts_of(strip.nodes.size(), map.nodes_per_mark); ++mark) {
      if (mark % marks_per_row == 0) map.rows.push_back({.label = std::exchange(strip.label, {})});
      const auto rest = std::span(strip.nodes).subspan(mark * map.nodes_per_mark);
      map.rows.back().marks.push_back(loudest_of(rest.first(std::min(rest.size(), map.nodes_per_mark))));
    }
  }
  return map;
}

}  // namespace neap::cli::watch
