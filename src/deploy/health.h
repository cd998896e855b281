#pragma once

#include "provider/provider.h"

namespace neap::deploy {

struct Health {
  Desired desired;
  // The controller's own status while that can be trusted, and else what can be told without it.
  Status status;
};

// Whoever holds the lease is not told that an operator is at work.
enum class Asker { onlooker, lease_holder };

// The error code is "no_such_cluster" if the store holds none.
Result<Health> examine(provider::Cluster& cluster, const ClusterName& name, Asker asker = Asker::onlooker);

// What is known of the head node, from outside.
struct HeadEvidence {
  Time now;
  std::optional<provider::Instance> head;  // one that has not been terminated
  std::optional<Status> published;
  std::string console;
  std::optional<ClusterState> operation;  // of whoever holds the lease
  bool was_being_deleted = false;
  Duration boot_timeout{};
};

Status judge(const HeadEvidence& evidence);

}  // namespace neap::deploy
