#pragma once

// neap's systemd units, as text. They suit systemd 219 and later; an older one skips the settings that it lacks.

#include "provider/node_environment.h"

namespace neap::provider {

std::string unit_name(std::string_view service);
std::string agent_unit();

// A service's unit runs its launcher, a shell script. So systemd's own quoting, which differs between versions, never
// meets an argument, and the output can be appended to a file before systemd 240.
Path launcher_of(const Service& service);
std::string launcher(const Service& service);
std::string service_unit(const Service& service);

inline constexpr auto exit_properties = "--property=SubState,ExecMainCode,ExecMainStatus";
// From what `systemctl show` says of those. None while it runs.
std::optional<Exit> exit_in(std::string_view properties);

}  // namespace neap::provider
