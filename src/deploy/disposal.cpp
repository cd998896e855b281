#include "deploy/disposal.h"

#include <algorithm>

#include "deploy/steps.h"

namespace neap::deploy {

std::set<provider::ResourceKey> forfeited_of(const provider::Resources& resources, const Desired& desired,
                                             std::span<const provider::Found> found) {
  // Of an unfinished update's two files, one may say to retain it.
  const auto is_disposable = [&](const auto& storage) {
    const auto is_in = [&](const Spec& spec) { return std::ranges::count(spec.disposable, storage.name) > 0; };
    return is_in(desired.spec) && (!desired.other || is_in(*desired.other));
  };
  // Only the provider knows which resources make up a file system: those that it would not make without it.
  Desired stage = desired;
  stage.other.reset();
  std::set<provider::ResourceKey> forfeited;
  for (const auto& resource : resources.graph(stage)) forfeited.insert(resource.key);
  std::erase_if(stage.spec.mounts, is_disposable);
  std::erase_if(stage.spec.gcp.stores, is_disposable);
  for (const auto& resource : resources.graph(stage)) forfeited.erase(resource.key);
  // Storage that has left the file may still depend on it.
  for (const auto& each : found) {
    if (each.nature == provider::Nature::foundation) forfeited.erase(each.key);
  }

  const auto kept = teardown_of(found, false, forfeited).kept;
  if (std::ranges::all_of(kept, [](const auto& each) { return each.nature == provider::Nature::foundation; })) {
    for (const auto& each : kept) forfeited.insert(each.key);
  }
  return forfeited;
}

}  // namespace neap::deploy
