#pragma once

// Which nodes the caps on spend leave room for.

#include "fleet/node.h"

namespace neap::fleet {

// A launch needs the month's cap to cover this long of all compute nodes, its own included.
inline constexpr Duration cap_horizon = 1h;

Error hourly_cap();
Error monthly_cap();
// The month's cap is spent, so that nodes take no new jobs either.
Error spent_cap();
Error unknown_price();
bool is_a_cap(const Error& cause);

// Why no wait would get a job of that size its nodes under the caps, if that is so.
std::optional<Error> never_under_the_caps(const Prices& prices, const Spec& spec, const Partition& queue, int nodes);

// `month` has been spent, and `rate` is being spent each hour. None if there is no cap.
std::optional<Allowance> allowance_under(const Caps& caps, Dollars month, Dollars rate);

// Why the allowance does not cover that much more an hour. If it does, that is taken from it.
std::optional<Error> take(std::optional<Allowance>& allowance, const Estimate& price);

// The nodes that are off, and that Slurm must give no job because the allowance would not cover them, with the cause.
// Each nodeset may have all that is left, so the launches themselves are held to it again.
std::vector<std::pair<Assessed*, const Error*>> beyond_the_allowance(const World& world, std::span<Assessed> nodes);

}  // namespace neap::fleet
