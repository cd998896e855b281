#pragma once

#include "sim/dice.h"
#include "spec/spec.h"

namespace neap::sim {

// Small, and from few enough choices that two of them often share queues and nodesets.
Spec random_spec(Dice& dice);
// With a few settings changed, or else altogether another.
Spec changed_spec(const Spec& spec, Dice& dice);

}  // namespace neap::sim
