#pragma once

// A resource's marks, as tags. All but the digest come with the call that creates it. The digest is stamped on last,
// so a resource without one is unfinished.

#include "provider/aws/site.h"
#include "provider/resources.h"

namespace neap::provider::aws {

namespace mark {
inline constexpr auto cluster = "neap:cluster";
inline constexpr auto incarnation = "neap:incarnation";
inline constexpr auto name = "neap:name";
inline constexpr auto deletion = "neap:deletion";
inline constexpr auto digest = "neap:digest";
// On a node: the token of the request that launched it.
inline constexpr auto launch = "neap:launch";
}  // namespace mark

// The logical name of the volumes and interfaces that come with an instance.
inline constexpr auto part_name = "part";

// The user's tags, and a Name unless they have one.
Tags named_tags(Tags tags, const ClusterName& cluster, std::string_view name);
// Those, and the marks.
Tags marked_tags(Tags tags, const Desired& desired, std::string_view name, Deletion deletion = Deletion::remove);

// For one of the group's instances and all that comes with it, by resource type.
std::map<std::string, Tags> launch_tags(const Desired& desired, const Group& group);

// From EC2's tagSet, or IAM's and S3's lists.
Tags read_tags(const Xml& list);

// None unless the tags mark it as this cluster's.
std::optional<Found> to_found(const ClusterName& cluster, std::string_view kind, std::string id, const Tags& tags);

// "<prefix>.1.Key", "<prefix>.1.Value", ...
void add_tags(Parameters& parameters, std::string_view prefix, const Tags& tags);
// EC2's tags on creation, by resource type.
void add_tag_specifications(Parameters& parameters, const std::map<std::string, Tags>& by_type);

// Letters, digits and dashes that no other incarnation or logical name gives. At most 64, and fit for an idempotency
// token.
std::string physical_name(const Desired& desired, std::string_view name);

}  // namespace neap::provider::aws
