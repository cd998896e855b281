#pragma once

// Policy documents. Pure.

#include "protocol/store_documents.h"

namespace neap::provider::aws {

// Who may assume a node's role. `dns_suffix` is the partition's.
std::string trust_policy(std::string_view dns_suffix);
// What the role that neap makes for that owner's nodes may do.
std::string role_policy(const Desired& desired, std::string_view owner);
// What each role may do in the store. Being the bucket's own, it also serves a user's own role.
std::string bucket_policy(const Desired& desired);

}  // namespace neap::provider::aws
