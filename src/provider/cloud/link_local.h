#pragma once

#include "net/web_client.h"

namespace neap::provider {

// For metadata services and the container endpoint. They answer at once or are not there, and no proxy can reach
// them. For any number of threads.
class LinkLocalClient {
 public:
  // It repeats passing failures for a few seconds. Any status is a success.
  Result<net::Response> send(const net::Url& server, const net::Request& request);

 private:
  net::WebClient web_{{.connecting = 1s, .silence = 2s}};
};

}  // namespace neap::provider
