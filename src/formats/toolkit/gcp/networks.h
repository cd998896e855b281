#pragma once

// The network modules. Each adds what it makes to the site, and gives its outputs.

#include "formats/toolkit/gcp/site.h"

namespace neap::formats::toolkit {

Value::Map add_vpc(const Fields& inputs, GcpSite& site);
Value::Map add_multivpc(const Fields& inputs, GcpSite& site);
Value::Map add_rdma_vpc(const Fields& inputs, GcpSite& site);
Value::Map existing_vpc(const Fields& inputs, GcpSite& site);
Value::Map existing_subnetwork(const Fields& inputs, GcpSite& site);
Value::Map add_peering(const Fields& inputs, GcpSite& site);

// The name of a peering's range, which the provider chooses.
bool is_range_of_peering(const Value& value);

}  // namespace neap::formats::toolkit
