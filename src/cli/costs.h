#pragma once

// What `plan`, `up` and `down` say of money.

#include "cli/outcome.h"

namespace neap::cli {

// None for a local cluster without prices.
std::optional<CostRange> cost_range_of(const Spec& spec, const Prices& prices);
// Why the cluster could not be held to its caps, or could never have its static nodes under them.
std::optional<Error> objection_to_caps(const Spec& spec, const Prices& prices);
// Of queues that the caps leave no node.
std::vector<Finding> doubts_on_caps(const Spec& spec, const Prices& prices);

// For a month. `desired` is none if the store is gone.
Estimate cost_of_keeping(std::span<const provider::Found> kept, const provider::Resources& resources,
                         const std::optional<Desired>& desired, const Prices& prices);

}  // namespace neap::cli
