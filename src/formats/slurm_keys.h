#pragma once

#include "formats/report.h"

namespace neap::formats {

enum class SlurmLine { global, node, partition };

// Warns of a key that no Slurm which neap knows of takes on such a line. It may still suit a newer one.
void check_slurm_key(SlurmLine line, std::string_view key, Position position, Report& report);

}  // namespace neap::formats
