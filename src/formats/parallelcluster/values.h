#pragma once

// One value against its key. The setting must be set; what lies inside a section or list is not looked at.

#include "formats/parallelcluster/setting.h"

namespace neap::formats::parallelcluster {

std::optional<Error> value_error(const Setting& setting);
// For a value without an error.
std::optional<Error> value_warning(const Setting& setting);

// For text such as ${SUBNET} or <subnet-id>.
std::optional<Error> placeholder_error(const Setting& setting);

// A warning about something that works here, though ParallelCluster would refuse it. `rule` is the name of its
// validator, without that word.
Error parallelcluster_limit(std::string_view what, std::string_view remedy, std::string_view rule);

// What to write for a key: "true or false", "a subnet id such as subnet-0123456789abcdef0".
std::string wanted_for(const Setting& setting);

}  // namespace neap::formats::parallelcluster
