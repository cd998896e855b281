#pragma once

// Brings the user's tags up to date on what already exists.

#include <set>

#include "protocol/store_documents.h"
#include "provider/aws/site.h"

namespace neap::provider::aws {

// Pure. The keys that `before` had dropped, and those that it gives to something which no longer has them in `spec`.
std::vector<std::string> dropped_tags(const Spec& spec, const Spec& before);
// Pure. The keys that a file may have put on a resource which is to have only `wanted`.
std::set<std::string> stale_keys(const Desired& desired, const Tags& wanted);

// Both pass over any of `ids` that no longer exists.
Result<> put_ec2_tags(const Site& site, const std::vector<std::string>& ids, const Tags& tags);
Result<> drop_ec2_tags(const Site& site, const std::vector<std::string>& ids, const std::set<std::string>& keys);

// The group's instances, and the volumes and interfaces that came with them.
Result<> retag_instances(const Site& site, const Desired& desired, const Group& group);

}  // namespace neap::provider::aws
