#include "base/hostlist.h"

#include <map>
#include <set>

#include "base/text.h"

namespace neap {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::size_t longest_number = 15;
constexpr std::size_t longest_name = 255;

Failure malformed(std::string_view text, std::string_view why) {
  return fail("bad_hostlist", fmt::format("'{}' is not a list of nodes: {}", text.substr(0, 80), why),
              "write it like cpu-[1-3,7],gpu-1");
}

std::optional<std::int64_t> number_in(std::string_view text) {
  if (text.size() > longest_number || text.find_first_not_of(digits) != std::string_view::npos) return std::nullopt;
  return parse_integer(text);
}

// The inside of one pair of brackets.
Result<std::vector<std::string>> expand_numbers(std::string_view ranges, std::size_t room) {
  std::vector<std::string> numbers;
  for (const auto range : split(ranges, ',')) {
    const auto ends = split(range, '-');
    const auto first = number_in(ends.front());
    const auto last = number_in(ends.back());
    if (ends.size() > 2 || !first || !last || *first > *last) return malformed(ranges, "a range is not low-high");
    if (numbers.size() + (*last - *first) >= room) return malformed(ranges, "it names too many");
    for (auto number = *first; number <= *last; ++number) {
      numbers.push_back(fmt::format("{:0{}}", number, ends.front().size()));
    }
  }
  return numbers;
}

// Expands the first item of `rest`, and takes it off.
Result<std::vector<std::string>> expand_item(std::string_view& rest, std::size_t room) {
  std::vector<std::string> names{""};
  while (!rest.empty() && rest.front() != ',') {
    std::vector<std::string> endings;
    if (rest.front() == '[') {
      const auto close = rest.find(']');
      if (close == std::string_view::npos) return malformed(rest, "a bracket is not closed");
      endings = NEAP_TRY(expand_numbers(rest.substr(1, close - 1), room / names.size()));
      rest.remove_prefix(close + 1);
    } else {
      endings.emplace_back(rest.substr(0, rest.find_first_of(",[")));
      if (endings[0].contains(']')) return malformed(rest, "a bracket is not opened");
      rest.remove_prefix(endings[0].size());
    }
    if (names.back().size() + endings.back().size() > longest_name) return malformed(names[0], "a name is too long");
    std::vector<std::string> longer;
    for (const auto& name : names) {
      for (const auto& ending : endings) longer.push_back(name + ending);
    }
    names = std::move(longer);
  }
  return names;
}

std::string ranges_of(const std::set<std::int64_t>& numbers) {
  std::vector<std::string> ranges;
  for (auto next = numbers.begin(); next != numbers.end();) {
    const auto first = *next;
    auto last = first;
    for (++next; next != numbers.end() && *next == last + 1; ++next) ++last;
    ranges.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  }
  return numbers.size() == 1 ? ranges[0] : fmt::format("[{}]", fmt::join(ranges, ","));
}

}  // namespace

Result<std::vector<std::string>> expand_hostlist(std::string_view hostlist) {
  std::vector<std::string> names;
  for (std::string_view rest = hostlist; !rest.empty();) {
    if (rest.front() == ',') {
      rest.remove_prefix(1);
      continue;
    }
    if (names.size() >= hostlist_limit) return malformed(hostlist, "it names too many");
    for (auto& name : NEAP_TRY(expand_item(rest, hostlist_limit - names.size()))) names.push_back(std::move(name));
  }
  return names;
}

std::string compress_hostlist(std::span<const std::string> names) {
  std::map<std::string_view, std::set<std::int64_t>> numbered;
  std::set<std::string> items;
  for (const std::string_view name : names) {
    auto start = name.find_last_not_of(digits) + 1;
    // Leading zeros stay with the prefix, so every number is written in its shortest form.
    while (start + 1 < name.size() && name[start] == '0') ++start;
    if (const auto number = number_in(name.substr(start))) {
      numbered[name.substr(0, start)].insert(*number);
    } else {
      items.emplace(name);
    }
  }
  for (const auto& [prefix, numbers] : numbered) items.insert(std::string(prefix) + ranges_of(numbers));
  return fmt::format("{}", fmt::join(items, ","));
}

}  // namespace neap
