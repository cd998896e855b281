#include "formats/parallelcluster/slurm_settings.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "formats/parallelcluster/values.h"
#include "formats/slurm_keys.h"
#include "formats/spelling.h"

namespace neap::formats::parallelcluster {
namespace {

// Names of Slurm parameters, as words between spaces.
struct Restrictions {
  std::optional<SlurmLine> line;
  std::string_view owned_by_neap;
  std::string_view denied_by_parallelcluster;
  std::string_view denied_with_database;
};

constexpr Restrictions global_restrictions{
    SlurmLine::global,
    global_keys_of_neap,
    "Epilog GresTypes LaunchParameters Prolog ReconfigFlags SlurmctldParameters SuspendTime TaskPlugin TreeWidth",
    "AccountingStorageType AccountingStorageHost AccountingStoragePort AccountingStorageUser JobAcctGatherType",
};
constexpr Restrictions queue_restrictions{SlurmLine::partition, "Nodes PartitionName",
                                          "OverSubscribe ResumeTimeout State SuspendTime"};
constexpr Restrictions resource_restrictions{SlurmLine::node, "NodeName NodeAddr NodeHostname State",
                                             "CPUs Gres Weight"};

// The other parameters on a line with one of these describe that thing, not the cluster.
constexpr std::string_view definitions = "NodeName PartitionName NodeSet DownNodes FrontendName";

bool is_among(std::string_view key, std::string_view names) {
  return std::ranges::any_of(words_of(names), [&](std::string_view name) { return equal_ignoring_case(key, name); });
}

Result<std::string> value_of(const yaml::Node& node, std::string_view path) {
  if (node.kind == yaml::Kind::null) {
    return fail("null_value", fmt::format("{} has no value", path), "give it one, or remove the line");
  }
  std::vector<std::string_view> parts;
  for (const auto& part : node.kind == yaml::Kind::list ? std::span(node.items) : std::span(&node, 1)) {
    if (part.kind != yaml::Kind::scalar) {
      return fail("wrong_type", fmt::format("{} is not a value that slurm.conf can hold", path),
                  "write a single value, or a list of single values");
    }
    if (has_control_character(part.text) || part.text.contains('"')) {
      return fail("bad_slurm_setting", fmt::format("{} holds a double quote or a control character", path),
                  "write the value on one line and without double quotes; neap quotes it for Slurm");
    }
    parts.push_back(part.text);
  }
  return fmt::format("{}", fmt::join(parts, ","));
}

void check_key(const yaml::Entry& entry, std::string_view path, const Restrictions& restrictions, Report& report) {
  if (!is_word(entry.key, "_")) {
    report.error(entry.position, {"bad_slurm_setting", fmt::format("{} is not the name of a Slurm parameter", path),
                                  "write 'Name: value', with only letters, digits and _ in the name"});
  } else if (is_among(entry.key, restrictions.owned_by_neap)) {
    report.error(entry.position,
                 {"reserved_slurm_setting",
                  fmt::format("{} cannot be set: neap needs its own value to run the cluster", path), "remove it"});
  } else if (is_among(entry.key, restrictions.denied_by_parallelcluster) ||
             is_among(entry.key, restrictions.denied_with_database)) {
    report.warning(entry.position,
                   parallelcluster_limit(fmt::format("{} is set", path), "remove it", "CustomSlurmSettings"));
  } else if (restrictions.line) {
    check_slurm_key(*restrictions.line, entry.key, entry.position, report);
  }
}

SlurmSettings read_line(const Setting& map, const Restrictions& restrictions, Report& report) {
  SlurmSettings line;
  if (!map.is_set()) return line;
  std::set<std::string> seen;
  for (const yaml::Entry& entry : map.node().entries) {
    const auto path = fmt::format("{}.{}", map.path(), excerpt(entry.key));
    check_key(entry, path, restrictions, report);
    if (!seen.insert(lower_case(entry.key)).second) {
      report.error(entry.position, {"duplicate_key", fmt::format("{} is set twice, since Slurm ignores case", path),
                                    "keep one of the two"});
    }
    if (auto value = value_of(entry.value, path)) {
      line.push_back({entry.key, *std::move(value)});
    } else {
      report.error(entry.position, std::move(value).error());
    }
  }
  return line;
}

SlurmSettings read_definition(const Setting& item, Report& report) {
  SlurmSettings line = read_line(item, {}, report);
  const auto subject =
      std::ranges::find_if(line, [](const auto& setting) { return is_among(setting.key, definitions); });
  if (subject != line.end()) std::rotate(line.begin(), subject, subject + 1);
  for (const auto& [key, value] : line) {
    if (!equal_ignoring_case(key, "NodeName") || !(value.contains("-st-") || value.contains("-dy-"))) continue;
    report.error(
        item.node().find(key)->value.position,
        {"bad_name", fmt::format("the NodeName {} holds -st- or -dy-, which mark the nodes of queues", excerpt(value)),
         "rename the nodes; to change a queue's nodes, use CustomSlurmSettings in their compute resource"});
  }
  return line;
}

}  // namespace

std::vector<SlurmSettings> read_global_settings(const Setting& slurm_settings, Report& report) {
  Restrictions restrictions = global_restrictions;
  if (!slurm_settings["Database"].is_set()) restrictions.denied_with_database = {};

  std::vector<SlurmSettings> lines;
  for (const Setting& item : slurm_settings["CustomSlurmSettings"].items()) {
    const bool is_definition = std::ranges::any_of(
        item.node().entries, [](const yaml::Entry& entry) { return is_among(entry.key, definitions); });
    auto line = is_definition ? read_definition(item, report) : read_line(item, restrictions, report);
    if (!line.empty()) lines.push_back(std::move(line));
  }
  if (const Setting file = slurm_settings["CustomSlurmSettingsIncludeFile"]; file.is_set() && !lines.empty()) {
    report.warning(file.position(),
                   parallelcluster_limit(fmt::format("{} is set beside CustomSlurmSettings", file.path()),
                                         "keep one of them", "CustomSlurmSettingsIncludeFileOnly"));
  }
  return lines;
}

void leave_out_unrehearsed(const Setting& slurm_settings, std::vector<SlurmSettings>& lines, Report& report) {
  const auto is_unrehearsed = [&](const SlurmSetting& setting) {
    const bool needs_cgroups =
        is_among(setting.key, "ProctrackType TaskPlugin JobAcctGatherType") && setting.value.contains("cgroup");
    if (!needs_cgroups) return false;
    report.note(slurm_settings["CustomSlurmSettings"].position(),
                {"not_rehearsed",
                 fmt::format("the Slurm setting {} is not rehearsed: a local cluster has no cgroups", setting.key),
                 "nothing to change; just do not count on a local cluster to test it"});
    return true;
  };
  for (SlurmSettings& line : lines) std::erase_if(line, is_unrehearsed);
  std::erase_if(lines, [](const SlurmSettings& line) { return line.empty(); });
}

SlurmSettings read_queue_settings(const Setting& queue, Report& report) {
  return read_line(queue["CustomSlurmSettings"], queue_restrictions, report);
}

SlurmSettings read_resource_settings(const Setting& resource, Report& report) {
  return read_line(resource["CustomSlurmSettings"], resource_restrictions, report);
}

}  // namespace neap::formats::parallelcluster
