#pragma once

#include <optional>

#include "net/stream.h"
#include "net/url.h"

namespace neap::net {

// A stream on which requests for `url` can be sent: to its server, whose certificate has been checked, or for a plain
// URL to the proxy. `ca_bundle` as for public_context().
Result<Stream> open_stream(const Url& url, const std::optional<Url>& proxy, const Path& ca_bundle, Deadline deadline);

// The value for Authorization or Proxy-Authorization.
std::string basic_authorization(const Url& url);

}  // namespace neap::net
