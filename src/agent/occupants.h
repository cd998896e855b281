#pragma once

// Who is on this node, as the kernel tells. slurmctld may be out of reach, and utmp misses sessions without a terminal.

#include <span>
#include <string>
#include <vector>

#include "base/files.h"

namespace neap::agent {

struct Process {
  pid_t id = 0;
  pid_t parent = 0;
  std::string title;  // the first word of its command line, or what a daemon has made of that
};

std::vector<Process> list_processes();

bool runs_a_job(std::span<const Process> processes);
// All that a job has started, but not Slurm's own.
std::vector<pid_t> job_processes(std::span<const Process> processes);

// Someone is logged in, or is logging in.
bool has_a_session(std::span<const Process> processes);
// The first process of each session.
std::vector<pid_t> session_leaders(std::span<const Process> processes);

// On every terminal, and on the standard error of each session that has none.
void warn_users(std::span<const Process> processes, std::string_view text);

}  // namespace neap::agent
