#pragma once

#include "base/clock.h"
#include "base/error.h"

namespace neap::net {

// The body at an https:// URL. It follows redirects, honours the proxy variables and retries passing failures.
Result<std::string> download(const std::string& url, Duration timeout);

}  // namespace neap::net
