#pragma once

#include <optional>
#include <string>

#include "base/clock.h"

namespace neap::provider {

// "2026-01-31T12:00:00Z", to the second. It may have a fraction, and an offset in place of the Z.
std::optional<Time> parse_timestamp(const std::string& text);
// "Sat, 31 Jan 2026 12:00:00 GMT".
std::optional<Time> parse_http_date(const std::string& text);

}  // namespace neap::provider
