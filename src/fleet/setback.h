#pragma once

// Why nodes fail, and for how long they and their nodesets are then kept out of service.

#include "fleet/node.h"

namespace neap::fleet {

// After this many failed boots in a row, a nodeset is taken out of service.
inline constexpr int boots_before_outage = 3;
// A failure is reported for this long, unless a good boot shows that it is over.
inline constexpr Duration setback_memory = 1h;
// An instance that lasts this long was sound, so its loss does not lengthen the next wait.
inline constexpr Duration sound_lifetime = 10min;

// Why a node in one of the failing conditions, or a reclaimed one, failed.
Error cause_of(const Assessed& failed, const World& world);
// It had booted, or the provider took it: nothing is wrong with its configuration.
bool is_a_loss(const Error& cause);
// neap ended an instance that still ran, which it does only so often.
bool is_a_repair(const Error& cause);
bool is_a_failed_boot(const Error& cause);

// The node's next setback, counting the one before.
Setback suffer(const Node& node, Error cause);
// The same for its nodeset. A refused launch closes it at once.
Outage suffer(const Outage* before, const Node& node, const Error& cause);

// Twice as long each time.
Time end_of_hold(const Setback& setback);
Time end_of_hold(const Outage& outage);

// Why the node may not have an instance now.
std::optional<Error> bar_on(const Node& node);
Error fleet_stopped();
Error redefinition();

}  // namespace neap::fleet
