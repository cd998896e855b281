#pragma once

// How a client reaches each kind of server. What it then says there is the same for all.

#include <functional>

#include "net/client.h"
#include "net/stream.h"

namespace neap::net {

struct Route {
  std::string name;  // for messages
  std::string host;  // for the header
  // Gives a stream whose peer is already trusted. The route must outlive it.
  std::function<Result<Stream>(Deadline)> open;
};

Route route_to(PinnedServer server);
Route route_to(UnixServer server);

// Repeats one of the stream's calls, waiting in between, until it gives `made` or `ended`.
Result<Progress> drive(const Stream& stream, const std::function<Result<Progress>()>& call, Deadline deadline);
Result<> shake_hands(Stream& stream, Deadline deadline);

}  // namespace neap::net
