#pragma once

// One request and one reply on each connection to a cluster's host process. A reply may carry a descriptor.

#include "provider/local/documents.h"

namespace neap::provider::local {

struct HostAnswer {
  HostReply reply;
  Fd descriptor;
};

// The path may be longer than a socket address can hold.
Result<Fd> listen_at(const Path& socket);

// The error code is "not_running" if no host process is there.
Result<HostAnswer> ask_host(const Path& socket, const HostRequest& request);

// Accepts one connection and answers it.
Result<> answer_one(const Fd& listener, const std::function<HostAnswer(const HostRequest&)>& answer);

}  // namespace neap::provider::local
