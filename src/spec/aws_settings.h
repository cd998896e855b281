#pragma once

// The part of a spec that only the AWS provider reads.

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace neap {

using Tags = std::map<std::string, std::string>;

struct BucketAccess {
  std::string bucket;
  std::string keys;  // a pattern; all, if empty
  bool write = false;
  bool operator==(const BucketAccess&) const = default;
};

// The user's own role or profile, or else what to add to the role that neap makes.
struct AwsIdentity {
  std::string role;     // an ARN; also looked up for the user's own profile
  std::string profile;  // an ARN
  std::vector<std::string> policies;
  std::vector<BucketAccess> buckets;
  bool operator==(const AwsIdentity&) const = default;
};

// Zero leaves the choice to the image or to EC2.
struct AwsDisk {
  int size_gib = 0;
  std::string type = "gp3";
  int iops = 0;
  int throughput = 0;
  bool encrypted = true;
  bool outlives_instance = false;
  bool operator==(const AwsDisk&) const = default;
};

// Where a compute resource's capacity comes from, if not from the open market.
struct AwsReservation {
  std::string id;
  std::string group;  // a resource group's ARN
  bool is_block = false;
  bool operator==(const AwsReservation&) const = default;
};

// What a cluster has in CloudWatch and Route 53. One that was made before neap knew them has nothing.
struct AwsServices {
  bool has_logs = false;
  int log_days = 0;  // for ever, if zero
  bool keeps_logs = false;
  bool has_alarms = false;
  bool has_dashboard = false;
  bool has_dns = false;
  std::string own_zone;  // a hosted zone's id, in place of neap's
  bool has_balancers = false;
  std::string archive;  // a bucket of the user's, for a copy of the configuration

  // Filled in at `up`.
  std::string domain;                       // of the nodes' names, without a final dot
  std::vector<std::string> public_subnets;  // those of login pools that have a route to an internet gateway
  bool operator==(const AwsServices&) const = default;
};

struct AwsMachine {
  std::string image;        // the official one's id is filled in at `up`
  std::string root_device;  // the image's, filled in likewise
  AwsDisk root;
  std::vector<std::string> subnets;
  std::vector<std::string> own_groups;  // security groups in place of neap's
  std::vector<std::string> extra_groups;
  std::optional<bool> public_address;  // else as the subnet has it
  std::string key_pair;
  std::string ssh_from;  // a CIDR or a prefix list; nobody outside the cluster, if empty
  AwsIdentity identity;
  Tags tags;  // with the cluster's
  bool spot = false;
  std::string spot_price;
  std::string allocation = "lowest-price";
  std::string placement_group;  // an existing one's name or id
  bool new_placement_group = false;
  bool efa = false;
  bool gpu_direct = false;
  std::vector<int> efa_cards;  // the device index of the EFA on each network card, or -1; filled in at `up`
  bool single_thread = false;
  int cores = 0;  // if EC2 itself can launch every type with this many, of one thread each; filled in at `up`
  AwsReservation reservation;
  bool detailed_monitoring = false;
  std::string proxy;
  bool operator==(const AwsMachine&) const = default;
};

struct AwsSettings {
  std::string region;
  std::string os;
  bool new_elastic_ip = false;
  std::string own_elastic_ip;  // an address or an allocation id
  std::string permissions_boundary;
  bool allows_imds_v1 = false;
  bool home_on_efs = false;  // `up` adds its mount
  bool encrypts_home = false;
  Tags tags;
  AwsServices services;
  std::string iam_path_prefix;  // "/a/b", before neap's own path
  std::string iam_name_prefix;
  std::string image_owner;  // of the default image, if not Amazon
  Tags image_tags;

  // Filled in at `up`.
  std::string account;
  std::string partition;
  std::string vpc;
  std::string head_zone;
  int volume_gib = 0;
  std::vector<std::string> dropped_tags;               // keys that an earlier file had
  std::map<std::string, std::string> official_images;  // by OS; they stay pinned
  bool operator==(const AwsSettings&) const = default;
};

}  // namespace neap
