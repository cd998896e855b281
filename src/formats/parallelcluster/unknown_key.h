#pragma once

#include <set>

#include "formats/parallelcluster/setting.h"

namespace neap::formats::parallelcluster {

// `ancestors` are the keys from the top of the file down to `section`'s own.
Error unknown_key(const Setting& section, std::string_view name, std::span<const Key* const> ancestors);

// True if the section seems to hold a misspelling of its key `name`, whose absence is then not worth a second error.
bool is_misspelt_in(const Setting& section, std::string_view name);

// The names of the keys that stand where they do not belong, anywhere in `setting`. Each has its own error, so the
// place that lacks it needs none.
using Strays = std::set<std::string_view>;
Strays strays_in(const Setting& setting);

// The key of `section` that was left empty because `entry`, on its next line, is not indented under it. Else null.
const Key* owner_of(const Setting& section, const yaml::Entry& entry);

}  // namespace neap::formats::parallelcluster
