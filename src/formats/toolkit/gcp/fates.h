#pragma once

// What does not take effect on Google Cloud, and why. Every other input does.

#include <functional>

#include "formats/toolkit/fields.h"
#include "formats/toolkit/module_types.h"
#include "spec/spec.h"

namespace neap::formats::toolkit {

enum class GcpFate {
  honoured,
  needless,  // it steers the Toolkit's own machinery, and neap meets its purpose another way
  shared,    // it must be what the whole cluster has
  retired,   // only old releases have it, so a variable of its name is not meant for it
  unsupported,
};

GcpFate gcp_fate(const ModuleType& type, std::string_view input);
// False for a module whose resources neap does not make.
bool is_made_on_gcp(const ModuleType& type);

enum class Origin { setting, variable, elsewhere };

// A finding for each input that asks for something and has no effect. `cluster` has the shared inputs' values.
void report_gcp_fates(const ModuleType& type, const Fields& inputs, const Value::Map& cluster,
                      const std::function<Origin(std::string_view input)>& origin_of);

// Likewise for a nodeset, node group or login record that the blueprint writes out in place of a module.
void report_written_record(const Fields& record, Role role, bool is_v5);

// Null, false, empty, or a section that is not enabled.
bool asks_for_nothing(const Value& value);

inline constexpr std::string_view marks_in_descriptions = "neap keeps its marks of ownership there";

}  // namespace neap::formats::toolkit
