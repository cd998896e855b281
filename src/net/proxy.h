#pragma once

#include <optional>

#include "net/url.h"

namespace neap::net {

// The values of https_proxy, http_proxy and no_proxy.
struct Proxies {
  std::string https;
  std::string http;
  std::string exceptions;
};

// Lower-case variables win over upper-case ones.
Proxies proxies_from_environment();

// None if `url` is reached directly, as this machine itself always is.
Result<std::optional<Url>> proxy_for(const Url& url, const Proxies& proxies);

}  // namespace neap::net
