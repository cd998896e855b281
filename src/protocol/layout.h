#pragma once

// Where things are on every node, whatever the provider.

#include <cstdint>

namespace neap::layout {

inline constexpr std::uint16_t controller_port = 6830;
inline constexpr std::uint16_t slurmctld_port = 6820;

inline constexpr auto program = "/opt/neap/bin/neap";
// Slurm passes its hooks no arguments of ours, so each is a link to the program.
inline constexpr auto prolog_hook = "/opt/neap/bin/neap-prolog";
inline constexpr auto power_hook = "/opt/neap/bin/neap-power";
// The user's own PrologSlurmctld programs, one to a line.
inline constexpr auto user_prologs = "/opt/neap/user-prologs";

inline constexpr auto boot_data = "/opt/neap/boot.json";
inline constexpr auto logs = "/var/log/neap";
inline constexpr auto agent_state = "/var/lib/neap/agent";
// Gone after a reboot.
inline constexpr auto runtime = "/run/neap";
inline constexpr auto hook_socket = "/run/neap/hooks/socket";
// Written once the controller listens.
inline constexpr auto controller_fingerprint = "/run/neap/controller-fingerprint";

// The head node's state volume.
inline constexpr auto volume = "/var/lib/neap/volume";
inline constexpr auto controller_state = "/var/lib/neap/volume/controller";
inline constexpr auto slurm_state = "/var/lib/neap/volume/slurm";

}  // namespace neap::layout
