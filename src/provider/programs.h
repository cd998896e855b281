#pragma once

// neap's own binaries, one for each architecture.

#include <optional>
#include <set>

#include "base/files.h"
#include "protocol/store_documents.h"

namespace neap::provider {

inline constexpr Architecture foreign_architecture =
    own_architecture == Architecture::arm64 ? Architecture::x86_64 : Architecture::arm64;

// Those of its machines.
std::set<Architecture> architectures_in(const Spec& spec);
// Of both its specs.
std::set<Architecture> architectures_in(const Desired& desired);

// From the start of an ELF file. None for anything else.
std::optional<Architecture> architecture_of_program(std::string_view bytes);

// This very program, or the one that was installed with it.
Result<Path> find_neap(Architecture architecture);

}  // namespace neap::provider
