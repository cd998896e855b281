#pragma once

// Which resources the file's storage needs, and what of it can never change. Pure.

#include <set>

#include "provider/resources.h"

namespace neap::provider::aws {

namespace kind {
inline constexpr auto ebs = "ebs-volume";
inline constexpr auto snapshot = "ebs-snapshot";
inline constexpr auto attachments = "volume-attachments";
inline constexpr auto efs = "efs";
inline constexpr auto lustre = "fsx-lustre";
inline constexpr auto storage_group = "storage-security-group";
inline constexpr auto storage_rules = "storage-rules";
}  // namespace kind

// The file systems' security group stays with kept data. So the rules that name the nodes' groups are apart from it.
inline const ResourceKey storage_group_resource{kind::storage_group, "storage"};
inline const ResourceKey storage_rules_resource{kind::storage_rules, "storage"};
inline const ResourceKey attachments_resource{kind::attachments, "head"};

// The storage that HeadNode.SharedStorageType asks for.
inline constexpr auto home_storage = "HeadNode.SharedStorageType";

// Whether a logical name is one of the file's storage.
inline bool is_storage(std::string_view name) { return name.starts_with("storage"); }
// The storage's Name, from a logical name.
std::string_view storage_name(std::string_view logical);
// One for each of its volumes, or its file system. None for storage that exists already.
std::vector<ResourceKey> keys_of(const Mount& mount);
// Whether every node reads its address from the cluster's store.
inline bool is_located_in_store(const Mount& mount) { return mount.kind != "ebs" && mount.aws.existing.empty(); }
// Those of `spec`, then those of `other`. Where two differ, the first counts.
std::vector<Mount> all_mounts(const Desired& desired);
Mount mount_for(const Desired& desired, const ResourceKey& key);
// Those in which a file system needs an address, by either spec.
std::set<std::string> subnets_for(const Desired& desired, const ResourceKey& key);

struct PortRange {
  int first = 0;
  int last = 0;
  auto operator<=>(const PortRange&) const = default;
};
inline const std::set<PortRange> lustre_ranges{{988, 988}, {1018, 1023}};

// Who may reach the file systems that neap made, and where.
struct Clients {
  bool has_inner_group = false;
  std::set<std::string> own_groups;
  std::set<PortRange> ports;  // none if there is no such file system
};
Clients clients_of(const Desired& desired);

// The settings that only new storage could take, as a tag's value: the name and a digest of each.
std::string fixed_settings(const Mount& mount);
// The names of those that differ between two such values.
std::vector<std::string> differing_settings(std::string_view a, std::string_view b);

// What a head needs before it boots. `common` is what every resource's digest holds.
std::vector<Resource> storage_resources(const Desired& desired, std::string_view common);
// What follows the head.
std::optional<Resource> attachments_of(const Desired& desired);

}  // namespace neap::provider::aws
