#pragma once

#include "provider/node_environment.h"

namespace neap::provider {

Result<std::string> systemctl(std::vector<std::string> arguments);
// Whether the image has a unit file of that name.
bool has_unit(std::string_view name);
// Until the next boot. `unit` is the text of its file.
Result<> start_unit(const std::string& name, const std::string& unit);
// That of a service which Units has started.
Result<> stop_own_unit(const std::string& service);

// Runs services as units below /run, so a reboot forgets them and the agent decides again when each starts.
class Units {
 public:
  Result<> start(const Service& service);
  Result<> restart(const std::string& name);
  // May be late by a moment: it asks systemd only a few times a second.
  std::optional<Exit> exit_of(const std::string& name);

 private:
  Deadline next_question_{0ms};
};

}  // namespace neap::provider
