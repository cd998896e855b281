#include "formats/parallelcluster/names.h"

#include <map>

#include "base/text.h"
#include "formats/parallelcluster/values.h"
#include "formats/spelling.h"

namespace neap::formats::parallelcluster {
namespace {

bool suits_parallelcluster(const std::string& name) {
  constexpr std::size_t longest = 25;
  return name.front() >= 'a' && name == lower_case(name) && !name.contains('_') && name.size() <= longest &&
         name != "default";
}

}  // namespace

std::string static_prefix(std::string_view queue, std::string_view resource) {
  return fmt::format("{}-st-{}-", queue, resource);
}

std::string dynamic_prefix(std::string_view queue, std::string_view resource) {
  return fmt::format("{}-dy-{}-", queue, resource);
}

std::vector<Setting> with_distinct_names(const std::vector<Setting>& items, Report& report) {
  std::map<std::string, int> line_of_name;
  std::vector<Setting> distinct;
  for (const Setting& item : items) {
    const Setting name = item["Name"];
    if (const auto text = name.text()) {
      const auto [first, is_new] = line_of_name.emplace(lower_case(*text), name.position().line);
      if (!is_new) {
        report.error(name.value_position(),
                     {"duplicate_name", fmt::format("{} repeats the name on line {}", item.path(), first->second),
                      "give each its own name, differing in more than case"});
        continue;
      }
    }
    distinct.push_back(item);
  }
  return distinct;
}

std::optional<std::string> checked_name(const Setting& item, Report& report) {
  const Setting setting = item["Name"];
  auto name = setting.text();
  if (!name) return std::nullopt;
  const auto statement = fmt::format("{} is '{}'", setting.path(), excerpt(*name));
  if (!is_word(*name, "-_") || name->starts_with('-')) {
    report.error(setting.value_position(), placeholder_error(setting).value_or(
                                               Error{"bad_name", statement + ", which cannot be part of a host name",
                                                     "use only letters, digits, - and _, and do not start with -"}));
    return std::nullopt;
  }
  if (!suits_parallelcluster(*name)) {
    report.warning(
        setting.value_position(),
        parallelcluster_limit(
            statement, "use at most 25 lower-case letters, digits and -, a letter first, and not 'default'", "Name"));
  }
  return name;
}

}  // namespace neap::formats::parallelcluster
