#pragma once

// Looks up what a file's placement groups, EFA, threads and reservations depend on.

#include "base/finding.h"
#include "provider/aws/site.h"

namespace neap::provider::aws {

// For compute resources that leave their type to their reservation.
Result<> add_reserved_types(const Site& site, Spec& spec, const std::optional<Spec>& before);
// Fills in network cards and cores. EFA is turned off where an instance type has none.
Result<> resolve_hardware(const Site& site, Spec& spec);
// A reservation that `before` had may have ended since, and must not stand in the way of an update.
Result<> resolve_capacity(const Site& site, Spec& spec, const std::optional<Spec>& before);
// Where EFA is asked for, and will not work.
Result<std::vector<Finding>> inspect_efa(const Site& site, const Spec& spec);

// Pure, from an item of DescribeInstanceTypes: AwsMachine::efa_cards.
std::vector<int> efa_cards_of(const Xml& type);
// Pure, from an item of DescribeSecurityGroups.
bool passes_efa(const Xml& security_group);

}  // namespace neap::provider::aws
