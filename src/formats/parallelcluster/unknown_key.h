#pragma once

#include "formats/parallelcluster/setting.h"

namespace neap::formats::parallelcluster {

// `ancestors` are the keys from the top of the file down to `section`'s own.
Error unknown_key(const Setting& section, std::string_view name, std::span<const Key* const> ancestors);

// True if the section seems to hold a misspelling of its key `name`, whose absence is then not worth a second error.
bool is_misspelt_in(const Setting& section, std::string_view name);

}  // namespace neap::formats::parallelcluster
