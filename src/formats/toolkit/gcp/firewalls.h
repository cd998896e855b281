#pragma once

#include "formats/toolkit/gcp/site.h"

namespace neap::formats::toolkit {

// A network module's firewall_rules, and those that the Toolkit adds to them. `range` is the whole network's.
void add_network_firewalls(const Fields& inputs, const std::string& network, const std::string& range, GcpSite& site);
// The module firewall-rules.
void add_firewall_module(const Fields& inputs, GcpSite& site);

// Only Google can tell it, but a rule may use it.
Value range_of_existing(const std::string& subnetwork);

}  // namespace neap::formats::toolkit
