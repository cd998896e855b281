#include "sandbox/id_map.h"

#include <unistd.h>

#include <algorithm>

#include "base/accounts.h"
#include "base/text.h"

namespace neap::sandbox {
namespace {

constexpr std::uint32_t id_count = 65536;
// Above the ranges that useradd and systemd hand out, and below 2^31, which some programs take as negative.
constexpr std::uint32_t unused_ids = 0x70000000;

std::uint32_t as_id(std::string_view text) { return static_cast<std::uint32_t>(parse_integer(text).value_or(0)); }

// The ids that exist in the caller's namespace, each mapped to itself.
std::vector<IdRange> existing_ids(std::string_view map) {
  std::vector<IdRange> ranges;
  for (const auto line : lines_of(map)) {
    const auto words = words_of(line);
    if (words.size() == 3) ranges.push_back({as_id(words[0]), as_id(words[0]), as_id(words[2])});
  }
  std::ranges::sort(ranges, {}, &IdRange::inside);
  return ranges;
}

bool has_unused_ids(const std::vector<IdRange>& ranges) {
  return std::ranges::any_of(ranges, [](const IdRange& range) {
    return range.inside <= unused_ids && std::uint64_t{range.inside} + range.count >= unused_ids + id_count;
  });
}

bool is_plural(const std::vector<IdRange>& ranges) {
  return ranges.size() > 1 || (!ranges.empty() && ranges[0].count > 1);
}

std::optional<IdRange> subordinate_ids(std::string_view file, const HostIds& host) {
  for (const auto line : lines_of(file)) {
    const auto fields = split(line, ':');
    if (fields.size() != 3 || as_id(fields[2]) < id_count - 1) continue;
    if (fields[0] == host.caller_name || fields[0] == std::to_string(host.caller.user)) {
      return IdRange{.inside = 1, .outside = as_id(fields[1]), .count = id_count - 1};
    }
  }
  return std::nullopt;
}

Result<> apply_ranges(IdMode mode, std::string_view kind, const std::vector<IdRange>& ranges, pid_t process) {
  std::string text;
  for (const auto& range : ranges) text += fmt::format("{} {} {}\n", range.inside, range.outside, range.count);
  if (mode != IdMode::subordinate) return write_in_place(fmt::format("/proc/{}/{}_map", process, kind), text);
  Command helper{.argv = {fmt::format("new{}map", kind), std::to_string(process)}};
  for (const auto word : words_of(text)) helper.argv.emplace_back(word);
  NEAP_TRY(output_of(helper, 30s));
  return {};
}

}  // namespace

IdMap choose_id_map(const HostIds& host) {
  const IdRange user{.outside = host.caller.user, .count = 1};
  const IdRange group{.outside = host.caller.group, .count = 1};
  if (host.caller.user == 0) {
    const auto users = existing_ids(host.uid_map);
    const auto groups = existing_ids(host.gid_map);
    const IdRange unused{.outside = unused_ids, .count = id_count};
    if (has_unused_ids(users) && has_unused_ids(groups)) return {IdMode::shifted, {unused}, {unused}};
    if (is_plural(users) && is_plural(groups)) return {IdMode::inherited, users, groups};
  } else if (host.has_map_helpers) {
    const auto users = subordinate_ids(host.subuid, host);
    const auto groups = subordinate_ids(host.subgid, host);
    if (users && groups) return {IdMode::subordinate, {user, *users}, {group, *groups}};
  }
  return {IdMode::single, {user}, {group}};
}

HostIds read_host_ids() {
  HostIds host{.caller = {.user = geteuid(), .group = getegid()},
               .uid_map = read_file("/proc/self/uid_map").value_or(""),
               .gid_map = read_file("/proc/self/gid_map").value_or(""),
               .subuid = read_file("/etc/subuid").value_or(""),
               .subgid = read_file("/etc/subgid").value_or(""),
               .has_map_helpers = find_program("newuidmap") && find_program("newgidmap")};
  if (host.caller.user == 0) return host;
  if (const auto account = find_account(std::to_string(host.caller.user))) host.caller_name = account->name;
  return host;
}

Result<> apply_id_map(const IdMap& map, pid_t process) {
  // The kernel's price for mapping a group without privilege.
  if (map.mode == IdMode::single) NEAP_TRY(write_in_place(fmt::format("/proc/{}/setgroups", process), "deny"));
  NEAP_TRY(apply_ranges(map.mode, "uid", map.users, process));
  return apply_ranges(map.mode, "gid", map.groups, process);
}

bool has_single_id() { return !is_plural(existing_ids(read_file("/proc/self/uid_map").value_or(""))); }

}  // namespace neap::sandbox
