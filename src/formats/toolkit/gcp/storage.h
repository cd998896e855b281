#pragma once

// The file-system modules, and the network_storage records that they give.

#include "formats/toolkit/gcp/site.h"
#include "formats/toolkit/module_types.h"

namespace neap::formats::toolkit {

// Adds what it makes to the site, and gives its outputs. `plain` are those of a local cluster.
Value::Map add_storage_module(const ModuleType& type, const Fields& inputs, Value::Map plain, GcpSite& site);

// Without an fs_type if neap cannot mount it, which has been reported.
GcpShare share_of(const Fields& record);

}  // namespace neap::formats::toolkit
