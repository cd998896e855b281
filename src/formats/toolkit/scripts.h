#pragma once

// The shell scripts that carry a blueprint's runners, startup scripts, prologs and epilogs to the nodes.

#include "formats/reading.h"
#include "formats/toolkit/evaluator.h"
#include "formats/toolkit/fields.h"

namespace neap::formats::toolkit {

struct GcpSite;

struct Workshop {
  const Extras& extras;
  Evaluator& evaluator;
  Report& report;
  GcpSite* gcp = nullptr;  // none on another provider
};

// Leaves its path in $file.
std::string write_file(std::string_view path, std::string_view content);

// What a startup-script module gives: one script that holds all its files.
std::string script_of_runners(const Fields& inputs, const Workshop& workshop);
// For a mount_runner.
std::string mount_commands(std::string_view storage, std::string_view path);

// Saves `content` as `file` below /slurm/custom_scripts, and runs it. A timeout of 0 is none.
std::string startup_script(std::string_view file, std::string_view content, int timeout_seconds);

struct JobHooks {
  std::string installer;  // for the compute nodes; empty if there is no hook
  std::vector<SlurmSettings> settings;
};

JobHooks job_hooks(const Fields& controller, const Workshop& workshop);

}  // namespace neap::formats::toolkit
