#pragma once

// Walks every combination of Slurm's state, its flags, the reason's author, the instance and the agent.

#include <cstdint>
#include <string>

namespace neap::sim {

// Each number stands for one base state with one set of the flags that matter.
std::int64_t state_count();

// Tries that state with everything else. Gives the first combination whose owner does not do its part: one at rest that
// is not usable, one that passes with no deadline, a remedy that does nothing, or an unusable node that is not
// reported.
std::string ownerless_in_state(std::int64_t number);

}  // namespace neap::sim
