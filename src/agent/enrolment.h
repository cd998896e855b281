#pragma once

#include "net/client.h"
#include "protocol/node_messages.h"

namespace neap::agent {

struct Membership {
  NodeName node;
  net::PinnedServer controller;  // with this node's identity
};

// Enrols, or finds that this instance has done so before.
Result<Membership> enrol(const BootData& boot, const InstanceId& instance, Deadline deadline);

// The body of the controller's answer, or the error that it holds.
Result<std::string> ask(net::Client& controller, std::string_view route, std::string body, Duration timeout);

}  // namespace neap::agent
