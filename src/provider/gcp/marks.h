#pragma once

// Names and marks. Half of Google's resources take no labels, and labels take few characters, so the marks are a line
// in the description. Where that cannot change, a label carries a newer digest. Buckets have only labels.

#include "provider/cloud/value.h"
#include "provider/resources.h"

namespace neap::provider::gcp {

namespace label {
inline constexpr auto cluster = "neap-cluster";  // in lower case; it narrows listings
inline constexpr auto digest = "neap-digest";
}  // namespace label

struct Stamp {
  ClusterName cluster;
  std::string name;
  Marks marks;
  bool operator==(const Stamp&) const = default;
};

std::string description_of(const Stamp& stamp);
// The user's, with those that mark the cluster.
Labels marked_labels(Labels labels, const ClusterName& cluster);
// And the digest.
Labels stamped_labels(Labels labels, const Stamp& stamp);
// And all the rest. The stamp's name must be fit for a label.
Labels bucket_labels(Labels labels, const Stamp& stamp);
// None for a resource that neap did not make.
std::optional<Stamp> stamp_on(const Value& resource);
std::string cluster_filter(const ClusterName& cluster);

// What the names that neap chooses start with. No other cluster has it, and it leaves room in an account's id.
std::string stem_of(const ClusterName& cluster);
// A legal name of Compute's that no other cluster or logical name gives.
std::string physical_name(const ClusterName& cluster, std::string_view name);
std::string store_name(std::string_view project, const ClusterName& cluster);

// Where, in the store, nodes read the address of storage that neap has made.
inline constexpr auto storage_folder = "storage";
std::string address_key(std::string_view storage);

// A VM is known by "<name>.<zone>". No name is used twice.
InstanceId instance_id(std::string_view name, std::string_view zone);
std::string instance_link(std::string_view project, const InstanceId& id);

}  // namespace neap::provider::gcp
