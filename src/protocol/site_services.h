#pragma once

// What the controller, the agents and the operator agree on about secrets and accounting.

#include <string_view>

namespace neap {

// Starts an Assignment's munge key that is the user's own, and so may hold any byte.
inline constexpr std::string_view encoded_key_mark = "base64:";

// It exists on the head while a new database is being made behind the boot. Jobs wait, so that none goes unrecorded.
inline constexpr auto accounting_is_near = "/run/neap/accounting-is-near";

}  // namespace neap
