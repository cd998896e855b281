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
  // A restarted agent `has` an assignment already.
  Link(net::PinnedServer controller, const Journal& journal, std::optional<Assignment> has);

  struct News {
    std::optional<Assignment> assignment;
    std::optional<Orders> orders;
  };
  // The latest of each that has not been taken yet. None by the deadline is no failure.
  News await_news(Deadline deadline);

  // Once it has come and the names are written.
  Result<Assignment> await_assignment(Deadline deadline);

  bool has_lost_the_head() const;

 private:
  void follow(const std::stop_token& stop);
  Result<> watch_once();
  void learn_names(const Scheduling& scheduling);
  void note(const Assignment& assignment);

  net::Client controller_;
  const Journal& journal_;
  HostsCursor cursor_;
  std::map<NodeName, Address> addresses_;
  std::vector<NodeName> always_resolved_;
  bool with_cloud_names_ = false;
  std::string head_alias_;
  std::string config_digest_;
  std::string orders_stamp_ = "none";

  mutable std::mutex mutex_;
  Deadline patience_{longest_silence};
  std::condition_variable assigned_;
  News news_;
  Error last_error_{"timeout", "the controller sent no configuration",
                    "read /var/log/neap/controller.log on the head node"};
  std::jthread thread_;
};

}  // namespace neap::agent
