#pragma once

#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "base/process.h"

namespace neap::slurm {

// The release: 22.05 is {22, 5}.
struct Version {
  int year = 0;
  int month = 0;
  auto operator<=>(const Version&) const = default;
};

inline constexpr Version oldest_supported{22, 5};

// From "slurm-wlm 22.05.8" or "22.05".
std::optional<Version> parse_version(std::string_view text);
std::string text_of(Version version);
// Whether a slurmctld of this release reads the state of the `older` one, and talks to its slurmd.
bool goes_with(Version controller, Version older);
// The releases to pass through on the way, the last of which is `to`.
std::vector<Version> upgrade_path(Version from, Version to);
// Fails, with the steps to take, unless a cluster can go from one to the other in place.
Result<> check_upgrade(Version from, Version to);

// A Slurm on this machine.
struct Installation {
  Path prefix;
  Path config_directory;  // where its clients look without SLURM_CONF

  // If set, it makes the commands instead: for a Slurm on PATH, or on another machine.
  std::function<Command(std::vector<std::string> argv)> elsewhere;

  Path config_file() const { return config_directory / "slurm.conf"; }
  // `program` is relative to the prefix: "bin/sinfo".
  Command command(std::string_view program, std::vector<std::string> arguments) const;
};

// Looks in /opt/slurm, /usr/local and /usr below `root`.
Result<Installation> find_installation(const Path& root = "/");

}  // namespace neap::slurm
