#pragma once

// Which Slurm an image has, told from its files. Nothing of the image runs.

#include <optional>
#include <string>

#include "base/files.h"

namespace neap::provider::local {

// The one text such as "24.11.5" in the bytes of slurmctld, which holds its own version however it was installed.
std::optional<std::string> version_in_program(std::string_view bytes);

// None for an image without a Slurm that can be read, which the preflight reports.
std::optional<std::string> slurm_version_of(const Path& image);

}  // namespace neap::provider::local
