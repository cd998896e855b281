#include "deploy/steps.h"

#include <algorithm>
#include <set>

namespace neap::deploy {
namespace {

using provider::Found;
using provider::Nature;
using provider::Resource;

bool is_kept(const Found& found) {
  return found.marks.deletion == Deletion::keep || found.nature == Nature::foundation;
}

// Why only a new one can be what is wanted.
std::optional<std::string> why_outgrown(const Resource& wanted, const Found& found) {
  if (found.marks.incarnation != wanted.marks.incarnation) {
    return found.marks.incarnation.empty() ? "it was left unfinished" : "an earlier cluster of this name left it";
  }
  if (provider::fixed_part(found.marks.digest) != provider::fixed_part(wanted.marks.digest)) {
    if (found.marks.digest.empty()) return "it was left unfinished";
    if (wanted.marks.digest.contains('.') && !found.marks.digest.contains('.')) return "an older neap made it";
    return "a setting changed that only a new one can take";
  }
  for (const auto& demand : wanted.demands) {
    if (found.limited_to && !found.limited_to->contains(demand))
      return fmt::format("an older neap made it, and it cannot take on {}", demand);
  }
  return std::nullopt;
}

std::optional<Step> step_for(const Resource& wanted, const Found* found, std::span<const Step> earlier) {
  const auto step = [&](Action action, std::string reason) {
    return Step{action, wanted.key, std::move(reason), wanted, found != nullptr ? std::optional(*found) : std::nullopt};
  };
  if (found == nullptr) return step(Action::create, "it does not exist");
  if (wanted.on_change == provider::OnChange::replace && found->nature != Nature::data) {
    if (!found->fault.empty() && !found->mendable) return step(Action::replace, found->fault);
    if (auto reason = why_outgrown(wanted, *found)) return step(Action::replace, *std::move(reason));
    for (const auto& other : earlier) {
      if ((other.action == Action::replace || other.action == Action::create) && other.key == wanted.within)
        return step(Action::replace, fmt::format("its {} is replaced", other.key.kind));
    }
  }
  if (!found->fault.empty()) return step(Action::update, found->fault);
  if (found->marks == wanted.marks) return std::nullopt;
  if (!found->marks.incarnation.empty() && found->marks.incarnation != wanted.marks.incarnation) {
    return step(Action::adopt, "an earlier cluster of this name left it");
  }
  if (found->marks.digest.empty() && !wanted.marks.digest.empty())
    return step(Action::update, "it was left unfinished");
  return step(Action::update, "its settings changed");
}

}  // namespace

std::vector<Step> steps_between(std::span<const Found> found, std::span<const Resource> wanted) {
  std::vector<Step> steps;
  std::set<const Found*> matched;
  for (const auto& resource : wanted) {
    // Of several with one name, as a lost reply can leave, the best is kept.
    const Found* best = nullptr;
    const auto rank = [&](const Found& each) { return std::pair(each.fault.empty(), each.marks == resource.marks); };
    for (const auto& each : found) {
      if (each.key == resource.key && (best == nullptr || rank(each) > rank(*best))) best = &each;
    }
    matched.insert(best);
    if (auto step = step_for(resource, best, steps)) steps.push_back(*std::move(step));
  }
  for (const auto& each : found) {
    if (each.nature != Nature::fixture || matched.contains(&each)) continue;
    steps.push_back(
        {.action = Action::remove, .key = each.key, .reason = "the cluster does not need it", .found = each});
  }
  return steps;
}

std::optional<Incarnation> incarnation_of(std::span<const Found> found) {
  if (const auto store = std::ranges::find(found, provider::store_resource, &Found::key);
      store != found.end() && !store->marks.incarnation.empty()) {
    return store->marks.incarnation;
  }
  const auto live =
      std::ranges::find_if(found, [](const Found& each) { return !is_kept(each) && !each.marks.incarnation.empty(); });
  return live == found.end() ? std::nullopt : std::optional(live->marks.incarnation);
}

void sort_for_removal(std::vector<Found>& found) {
  std::ranges::sort(found, [](const Found& a, const Found& b) {
    return std::tie(b.stage, a.key, a.id) < std::tie(a.stage, b.key, b.id);
  });
}

Teardown teardown_of(std::span<const Found> found, bool delete_data, const std::set<provider::ResourceKey>& forfeited) {
  Teardown teardown;
  for (const auto& each : found) {
    (is_kept(each) && !delete_data && !forfeited.contains(each.key) ? teardown.kept : teardown.removed).push_back(each);
  }
  sort_for_removal(teardown.removed);
  return teardown;
}

std::string_view name_of(Action action) {
  switch (action) {
    case Action::create: return "create";
    case Action::adopt: return "adopt";
    case Action::update: return "update";
    case Action::replace: return "replace";
    case Action::remove: return "delete";
  }
  std::unreachable();
}

}  // namespace neap::deploy
