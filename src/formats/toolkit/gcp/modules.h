#pragma once

#include "formats/toolkit/gcp/site.h"
#include "formats/toolkit/module_types.h"

namespace neap::formats::toolkit {

// Adds what a module of the role `cloud` makes to the site, and gives its outputs.
Value::Map add_cloud_module(const ModuleType& type, const Fields& inputs, GcpSite& site);

}  // namespace neap::formats::toolkit
