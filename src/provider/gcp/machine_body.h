#pragma once

// A machine as Compute wants it described. Pure.

#include "provider/gcp/marks.h"

namespace neap::provider::gcp {

// The logical name of every disk that outlives its node.
inline constexpr auto extra_disk = "extra";

// The id of the account that neap makes for a role.
std::string account_id(const ClusterName& cluster, Role role);
std::string account_email(std::string_view project, std::string_view id);
// The user's own, or neap's.
std::string account_of(const Spec& spec, const Group& group);

// InstanceProperties, without the description, labels and metadata, which come with each launch.
Value properties_of(const Desired& desired, const GcpMachine& machine, const std::string& type,
                    const std::string& account);
// The same for instances.insert, which wants links where a template has names.
Value in_zone(const Value& properties, std::string_view zone);
Value metadata_of(const GcpMachine& machine, std::string startup_script);
Value encryption_of(const GcpDisk& disk);

}  // namespace neap::provider::gcp
