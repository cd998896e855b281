#include "formats/toolkit/versions.h"

#include <algorithm>

namespace neap::formats::toolkit {
namespace {

using enum ModuleRole;

// Of v5 and of v6.
constexpr std::pair<ModuleRole, ModuleRole> counterparts[] = {
    {node_group_v5, nodeset}, {partition_v5, partition_v6}, {controller_v5, controller_v6}, {login_v5, login_v6}};

// Zero if it is no Slurm module.
int version_of(const Module& module) {
  if (module.type == nullptr) return 0;
  return module.type->path.contains("-v5-") ? 5 : module.type->path.contains("-v6-") ? 6 : 0;
}

std::string fix_for(const Module& odd) {
  for (const auto& [v5, v6] : counterparts) {
    if (odd.type->role != v5 && odd.type->role != v6) continue;
    const auto other = std::ranges::find(module_types, odd.type->role == v5 ? v6 : v5, &ModuleType::role);
    return fmt::format("change its source to community/modules/{}", other->path);
  }
  return "use v6 modules throughout";
}

}  // namespace

bool report_mixed_versions(const Blueprint& blueprint, Report& report) {
  std::map<std::string_view, const Module*> by_id;
  std::map<int, int> counts;
  for (const Module& module : blueprint.modules) {
    by_id[module.id] = &module;
    ++counts[version_of(module)];
  }
  const int rarer = counts[5] <= counts[6] ? 5 : 6;
  std::set<const Module*> blamed;
  for (const Module& user : blueprint.modules) {
    for (const yaml::Node& use : user.uses) {
      const auto used = by_id.find(use.text);
      if (used == by_id.end() || version_of(user) + version_of(*used->second) != 5 + 6) continue;
      const auto [odd, other] =
          version_of(user) == rarer ? std::pair(&user, used->second) : std::pair(used->second, &user);
      if (!blamed.insert(odd).second) continue;
      report.error(odd->position, {"mixed_versions",
                                   fmt::format("{} is a v{} module, and cannot be connected to {}, which is v{}",
                                               excerpt(odd->id), rarer, excerpt(other->id), version_of(*other)),
                                   fix_for(*odd)});
    }
  }
  return !blamed.empty();
}

}  // namespace neap::formats::toolkit
