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
  bool operator==(const AwsMachine&) const = default;
};

struct AwsSettings {
  std::string region;
  std::string os;
  bool new_elastic_ip = false;
  std::string own_elastic_ip;  // an address or an allocation id
  std::string permissions_boundary;
  bool allows_imds_v1 = false;
  Tags tags;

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
