#pragma once

#include <condition_variable>
#include <thread>

#include "agent/journal.h"

namespace neap::agent {

// After this long without the controller, a compute node with no job powers itself off, so that it costs nothing.
inline constexpr Duration longest_silence = 1h;

// Watches the controller on a thread of its own, and is the only writer of the node names in /etc/hosts.
class Link {
 public:
  Link(net::PinnedServer controller, const Journal& journal);

  // Once it has come and the names are written.
  Result<Assignment> await_assignment(Deadline deadline);

  bool has_lost_the_head() const;

 private:
  void follow(const std::stop_token& stop);
  Result<> watch_once();

  net::Client controller_;
  const Journal& journal_;
  HostsCursor cursor_;
  std::map<NodeName, Address> addresses_;
  std::vector<NodeName> always_resolved_;
  bool with_cloud_names_ = false;

  mutable std::mutex mutex_;
  Deadline patience_{longest_silence};
  std::condition_variable assigned_;
  std::optional<Assignment> assignment_;
  Error last_error_{"timeout", "the controller sent no configuration",
                    "read /var/log/neap/controller.log on the head node"};
  std::jthread thread_;
};

}  // namespace neap::agent
