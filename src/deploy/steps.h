#pragma once

// What `up` and `down` have to do. Pure.

#include <optional>
#include <span>

#include "provider/resources.h"

namespace neap::deploy {

enum class Action { create, adopt, update, replace, remove };

struct Step {
  Action action = Action::create;
  provider::ResourceKey key;
  std::string reason;
  std::optional<provider::Resource> wanted;
  std::optional<provider::Found> found;
};

// The spec in the store. It is the deployer's own to write, not a provider's resource.
inline const provider::ResourceKey configuration{.kind = "configuration", .name = "configuration"};

// Leaves out what stays as it is. It never deletes or replaces data.
std::vector<Step> steps_between(std::span<const provider::Found> found, std::span<const provider::Resource> wanted);

// That of the cluster that `found` shows, unless only kept data is left of it.
std::optional<Incarnation> incarnation_of(std::span<const provider::Found> found);

void sort_for_removal(std::vector<provider::Found>& found);

struct Teardown {
  std::vector<provider::Found> removed;  // in order
  std::vector<provider::Found> kept;
};

Teardown teardown_of(std::span<const provider::Found> found, bool delete_data,
                     const std::set<provider::ResourceKey>& forfeited = {});

std::string_view name_of(Action action);

}  // namespace neap::deploy
