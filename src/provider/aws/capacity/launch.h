#pragma once

// What placement groups, EFA, threads and reservations add to a launch. Pure.

#include "provider/aws/site.h"
#include "provider/resources.h"

namespace neap::provider::aws {

namespace kind {
inline constexpr auto placement_group = "placement-group";
}  // namespace kind

ResourceKey placement_group_of(const Group& group);
std::string placement_group_name(const Desired& desired, const Group& group);

// Members of a launch template's data, or of RunInstances.
Parameters capacity_data(const Desired& desired, const Group& group);
// "NetworkInterface.1...", and one more for each further network card that takes an EFA.
Parameters interface_data(const AwsMachine& machine, const std::vector<std::string>& security_groups);
// All that those two depend on. Empty for a machine that has none of it, so that its template keeps its name.
std::string capacity_settings(const AwsMachine& machine);

}  // namespace neap::provider::aws
