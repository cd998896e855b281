#pragma once

#include <mutex>

#include "net/client.h"
#include "protocol/node_messages.h"

namespace neap::agent {

// How far the boot has come: in the boot log, on the console and, once there is one to tell, at the controller.
// `state` is for any thread, the rest for the one that boots.
class Journal {
 public:
  explicit Journal(Fd log);

  void report_to(net::PinnedServer controller) { controller_.emplace(std::move(controller)); }

  void begin(std::string step);
  void finish();
  // Keeps trying to tell the controller, for a while.
  void fail(const Error& failure);
  // Changes what the agent says of itself, besides its phase and step.
  void amend(const std::function<void(AgentState&)>& change);
  // For an agent that is restarted after the boot has ended.
  void restore(const AgentState& state);

  void say(std::string_view line);
  // Sends the state and what the log has gained.
  bool flush();

  AgentState state() const;
  // For a script to write to.
  const Fd& log() const { return log_; }
  off_t log_size() const;
  // Only the end of it, if it is longer than boot_log_limit.
  std::string log_between(off_t begin, off_t end) const;

 private:
  void set(Phase phase, std::string step, std::optional<Error> failure);

  Fd log_;
  off_t sent_ = 0;
  std::optional<net::Client> controller_;
  mutable std::mutex mutex_;
  AgentState state_{.architecture = own_architecture};
};

}  // namespace neap::agent
