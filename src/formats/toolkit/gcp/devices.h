#pragma once

// A machine's disks and network interfaces.

#include "formats/toolkit/gcp/site.h"

namespace neap::formats::toolkit {

// The machine has its labels by now.
void add_disks(const Fields& record, std::string_view default_type, GcpMachine& machine);
// The first is in the subnetwork of `place`. The machine has its zones by now, and there are `count` of it.
void add_interfaces(const Fields& record, const Fields& place, std::int64_t count, const GcpSite& site,
                    GcpMachine& machine);
// Its subnetwork_self_link, or else the subnetwork that is named like its network.
std::string subnetwork_of(const Fields& place, const std::string& zone, const GcpSite& site);

std::string read_key(const Fields& record, std::string_view key);

}  // namespace neap::formats::toolkit
