#pragma once

#include "formats/parallelcluster/setting.h"

namespace neap::formats::parallelcluster {

// "gpu-st-big-" and "gpu-dy-big-".
std::string static_prefix(std::string_view queue, std::string_view resource);
std::string dynamic_prefix(std::string_view queue, std::string_view resource);

// Reports each item whose Name an earlier one has, and leaves it out. Case does not count, as in host names.
std::vector<Setting> with_distinct_names(const std::vector<Setting>& items, Report& report);

// The Name of a queue, compute resource or login pool, if it can be part of a host name.
std::optional<std::string> checked_name(const Setting& item, Report& report);

}  // namespace neap::formats::parallelcluster
