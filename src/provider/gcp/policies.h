#pragma once

// IAM policies. Each is read, changed and written with its etag, so that nobody else's change is lost.

#include "provider/gcp/client/api.h"

namespace neap::provider::gcp {

inline constexpr auto own_condition = "neap";

// Pure. The roles that `wanted` names get exactly those bindings.
Value with_bindings(const Value& policy, const Value& wanted);
// Pure. The member joins these bindings, and leaves any others that have a condition of neap's.
Value with_roles(const Value& policy, const std::string& member, const Value::List& roles);
// Pure.
Value without_members(const Value& policy, const std::function<bool(const std::string&)>& is_unwanted);
// Pure. Google keeps a deleted account's bindings under another name, and gives them to no new account of its name.
bool is_deleted_account(const std::string& member, std::string_view email_prefix);
bool names_deleted_account(const Value& policy, std::string_view email_prefix);

// Of a project, a bucket or an account.
Result<Value> read_policy(Api& api, Service service, const std::string& link);
// Writes nothing if `edit` changes nothing.
Result<> edit_policy(Api& api, Service service, const std::string& link,
                     const std::function<Value(const Value&)>& edit);

}  // namespace neap::provider::gcp
