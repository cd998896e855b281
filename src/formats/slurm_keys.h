#pragma once

#include "formats/report.h"

namespace neap::formats {

enum class SlurmLine { global, node, partition };

// A file cannot set these, as words between spaces.
inline constexpr std::string_view global_keys_of_neap =
    "ResumeProgram SuspendProgram ResumeFailProgram ResumeTimeout SuspendExcNodes SlurmctldHost ControlMachine "
    "SlurmctldPort SlurmUser SlurmdUser StateSaveLocation SlurmdPidFile SlurmctldPidFile SlurmctldLogFile "
    "SlurmdLogFile AuthType";

// Warns of a key that no Slurm which neap knows of takes on such a line. It may still suit a newer one.
void check_slurm_key(SlurmLine line, std::string_view key, Position position, Report& report);

}  // namespace neap::formats
