#pragma once

#include <set>
#include <span>

#include "provider/resources.h"

namespace neap::deploy {

// What `down` keeps, but ParallelCluster or the Toolkit would delete: the storage in Spec::disposable, and what only it
// needs. Pure.
std::set<provider::ResourceKey> forfeited_of(const provider::Resources& resources, const Desired& desired,
                                             std::span<const provider::Found> found);

}  // namespace neap::deploy
