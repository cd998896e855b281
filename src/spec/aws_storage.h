#pragma once

// Shared storage on AWS. Zero and the empty text leave a choice to AWS.

#include <optional>
#include <string>
#include <vector>

namespace neap {

// What a node needs to mount it.
struct AwsShare {
  std::string store;     // its name; empty on another provider
  std::string existing;  // the id of storage that the file names, and neap does not make
  std::optional<int> raid_level;
  int volumes = 1;
  int size_gib = 0;  // of an EBS volume, which the head grows its file system to
  bool uses_tls = false;
  bool uses_iam = false;
  std::string access_point;
  // Of an existing file system, filled in at `up`. Those of a new one are in the cluster's store.
  std::string server;
  std::string remote;
  std::string server_version;
  bool operator==(const AwsShare&) const = default;
};

// A link between a Lustre directory and S3.
struct AwsRepository {
  std::string name;
  std::string bucket_path;
  std::string path;
  std::vector<std::string> import_events;
  std::vector<std::string> export_events;
  int chunk_mib = 0;
  bool imports_at_once = false;
  bool operator==(const AwsRepository&) const = default;
};

struct AwsLustre {
  std::string deployment;
  std::string drive_cache;
  std::string compression;
  std::string import_path;
  std::string export_path;
  std::string import_policy;
  int chunk_mib = 0;
  int backup_days = 0;
  std::string backup_time;
  bool tags_backups = false;
  std::string maintenance_time;
  std::vector<AwsRepository> repositories;
  bool operator==(const AwsLustre&) const = default;
};

// What neap makes it from.
struct AwsStore {
  std::string type;  // EBS's volume type, EFS's performance mode, or Lustre's HDD or SSD
  int size_gib = 0;
  int iops = 0;
  int throughput = 0;  // MiB/s; for Lustre, of each TiB
  bool encrypted = false;
  std::string key;
  std::string source;  // a snapshot or a backup
  bool leaves_snapshot = false;
  AwsLustre lustre;
  // Filled in at `up`.
  std::vector<std::string> subnets;  // those that it has an address in
  bool was_kept = false;             // the file names by its id a file system that this cluster made
  bool operator==(const AwsStore&) const = default;
};

}  // namespace neap
