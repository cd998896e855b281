#pragma once

// What Google's refusals mean. They come in three spellings: at once, in an operation of Compute's, and in one of the
// other services'. All become one of these codes:
//   not_found exists in_use not_ready stale denied api_disabled unauthenticated quota no_capacity throttled
//   unknown_outcome refused

#include "base/error.h"
#include "provider/cloud/value.h"

namespace neap::provider::gcp {

// `reply` is the body of a reply with that status. `action` completes "Google refused to ...".
Error refusal_in_reply(int status, const Value& reply, std::string_view action);
// None if it succeeded or is not done.
std::optional<Error> refusal_in_operation(const Value& operation, std::string_view action);
bool is_done(const Value& operation);

// Whether the same call may succeed in a moment.
bool will_pass(const Error& error);

}  // namespace neap::provider::gcp
