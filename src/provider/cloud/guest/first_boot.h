#pragma once

// The script that an image runs as it boots: it fetches neap and starts the agent.

#include "base/process.h"
#include "protocol/node_messages.h"

namespace neap::provider {

struct ProgramSource {
  std::string url;
  std::string fix;
  std::chrono::seconds patience;
  Environment variables;
  std::string_view fetch;  // defines `fetch FILE`; it may call request, headers, member, sha256 and bytes_of_hex
};

std::string first_boot_script(const BootData& boot, ProgramSource source);
// Takes the program from the controller. `barriers` are what may keep a node from it: "firewall rules".
std::string node_boot_script(const BootData& boot, std::string_view barriers);

}  // namespace neap::provider
