#pragma once

// Where things are on every node, whatever the provider.

#include <cstdint>

namespace neap::layout {

inline constexpr std::uint16_t controller_port = 6830;
inline constexpr std::uint16_t metrics_port = 6831;
inline constexpr std::uint16_t slurmctld_port = 6820;

// Every connection to it fails at once.
inline constexpr auto nowhere = "255.255.255.255";

inline constexpr auto program = "/opt/neap/bin/neap";
// On the head of a cluster that has nodes of the other architecture.
inline constexpr auto foreign_program = "/opt/neap/neap-foreign";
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
// Whoever touches it has the controller read the store now, rather than at its next turn.
inline constexpr auto doorbell = "/run/neap/doorbell";
// Written once the controller listens.
inline constexpr auto controller_fingerprint = "/run/neap/controller-fingerprint";

// The head node's state volume.
inline constexpr auto volume = "/var/lib/neap/volume";
inline constexpr auto controller_state = "/var/lib/neap/volume/controller";
// The site's own lines for slurm.conf. On the head neap makes it once and never writes it again; other
// nodes get a copy.
inline constexpr auto site_settings = "/var/lib/neap/volume/site.conf";
// What it holds at first. Slurm's clients complain of an empty file.
inline constexpr auto no_site_settings =
    "# The site's own lines for slurm.conf. Edit them on the head node; neap copies them to the others.\n";
inline constexpr auto slurm_state = "/var/lib/neap/volume/slurm";

}  // namespace neap::layout
