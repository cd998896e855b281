#pragma once

// The storage that a cluster of this name has made, and its marks.

#include "provider/aws/kinds.h"
#include "provider/aws/storage/locator.h"
#include "provider/aws/storage/plan.h"

namespace neap::provider::aws {

namespace mark {
// On storage and its snapshots: see `fixed_settings`.
inline constexpr auto fixed = "neap:fixed";
// On a volume: "no", "yes", or once `down` is at it, the number of its last snapshot. On that, the same number.
inline constexpr auto snapshot = "neap:snapshot";
// On the storage's security group and on the head: the marks of the rules and of the attachments, which take no tags.
inline constexpr auto rules = "neap:rules";
inline constexpr auto attachments = "neap:attachments";
}  // namespace mark

struct Holding {
  Found found;
  Tags tags;
  std::string place;  // a volume's zone, or a security group's VPC
  int size_gib = 0;
};

Result<std::vector<Holding>> held_volumes(const Site& site);
std::int64_t snapshot_number(const Holding& snapshot);
// The newest first.
Result<std::vector<Holding>> held_snapshots(const Site& site);
// With their security group, which is made before them and deleted after. Without it, EFS and FSx are not asked.
Result<std::vector<Holding>> held_file_systems(const Site& site);
// The names of the clusters that have file systems or snapshots.
Result<std::set<ClusterName>> clusters_with_storage(const Site& site);

std::vector<Found> found_in(std::vector<Holding> holdings);
// Without the digest.
Tags storage_tags(const Work& work, const Mount& mount);
// Those of `present` that an earlier file gave.
std::vector<std::string> outdated_tags(const Work& work, const Tags& present);
Result<> publish_locator(const Site& site, std::string_view storage, const Locator& locator);
// For a kind whose parent's `find` lists it.
Result<std::vector<Found>> found_by_parent(const Site& site);

extern const Kind ebs_kind, snapshot_kind, attachments_kind, efs_kind, lustre_kind, storage_group_kind,
    storage_rules_kind;

}  // namespace neap::provider::aws
