#include "provider/aws/storage/limits.h"

#include <algorithm>

namespace neap::provider::aws {
namespace {

// What is wrong, and what to do.
using Flaw = std::optional<std::pair<std::string, std::string>>;

Flaw flaw_of_volume(const AwsStore& store) {
  constexpr int least_hard_disk_gib = 125;
  if (store.iops != 0 && store.type != "gp3" && !store.type.starts_with("io"))
    return {{"has Iops for the type " + store.type, "remove Iops, or use gp3, io1 or io2"}};
  if ((store.type == "st1" || store.type == "sc1") && store.size_gib != 0 && store.size_gib < least_hard_disk_gib)
    return {{fmt::format("is an {} volume of {} GiB", store.type, store.size_gib), "give it a Size of 500 or more"}};
  return std::nullopt;
}

Flaw flaw_of_lustre(const AwsStore& store) {
  const AwsLustre& lustre = store.lustre;
  std::vector paths{lustre.import_path, lustre.export_path};
  for (const AwsRepository& link : lustre.repositories) paths.push_back(link.bucket_path);
  for (const std::string& path : paths) {
    if (!path.empty() && !path.starts_with("s3://"))
      return {{fmt::format("is linked to '{}'", path), "write it like s3://bucket/folder"}};
  }
  if (!store.source.empty()) return std::nullopt;
  const bool is_hdd = store.type == "HDD";
  if (lustre.deployment.starts_with("PERSISTENT") != (store.throughput != 0) ||
      is_hdd != (store.throughput == 12 || store.throughput == 40)) {
    return {{fmt::format("is {} on {} with a PerUnitStorageThroughput of {}", lustre.deployment, store.type,
                         store.throughput),
             "give one only to a PERSISTENT type: 12 or 40 for HDD, and more for SSD"}};
  }
  const int step = is_hdd ? (store.throughput == 12 ? 6000 : 1800) : lustre.deployment == "SCRATCH_1" ? 3600 : 2400;
  const int size = store.size_gib;
  if ((size > 0 && size % step == 0) || (!is_hdd && (size == 1200 || size == 2400))) return std::nullopt;
  return {{fmt::format("has a StorageCapacity of {}", size), fmt::format("write a multiple of {}", step)}};
}

}  // namespace

Result<> check_makeable(const Mount& mount) {
  const AwsStore& store = mount.aws_store;
  Flaw flaw;
  if (mount.kind == "fsx_lustre") {
    flaw = flaw_of_lustre(store);
  } else if (!store.key.empty() && !store.encrypted) {
    flaw = {"has a KmsKeyId without encryption", "add 'Encrypted: true'"};
  } else if (mount.kind == "ebs") {
    flaw = flaw_of_volume(store);
  }
  if (!flaw) return {};
  return fail("bad_storage", fmt::format("the storage {} {}, which AWS refuses", mount.name, flaw->first),
              flaw->second);
}

}  // namespace neap::provider::aws
