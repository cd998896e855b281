#pragma once

// The part of a spec that only the Google Cloud provider reads. A link starts at "projects/". Words in capitals are
// the API's own, and an empty one, like a zero, leaves the choice to Google.

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace neap {

using Labels = std::map<std::string, std::string>;

struct GcpDisk {
  std::string device;                // it appears as /dev/disk/by-id/google-<device>
  std::string type = "pd-standard";  // or "local-ssd"
  int size_gb = 0;
  bool outlives_instance = false;
  Labels labels;
  Labels resource_tags;
  std::string key;  // in Cloud KMS
  std::string key_account;
  bool operator==(const GcpDisk&) const = default;
};

struct GcpInterface {
  std::string subnetwork;  // a link
  std::string nic_type;
  std::string stack_type;
  int queue_count = 0;
  bool is_public = false;
  std::string public_address;  // an ephemeral one, if empty
  std::string network_tier;
  bool operator==(const GcpInterface&) const = default;
};

struct GcpShield {
  bool secure_boot = true;
  bool vtpm = true;
  bool integrity_monitoring = true;
  bool operator==(const GcpShield&) const = default;
};

enum class GcpMarket { standard, spot, preemptible };

struct GcpMachine {
  std::string image;          // a link to an image, or to "…/images/family/F"; the family is resolved at `up`
  std::string template_link;  // the user's own instance template, in place of all but labels, metadata and zones
  GcpDisk boot;
  std::vector<GcpDisk> disks;
  std::vector<GcpInterface> interfaces;
  std::string private_address;  // of the head; reserved by neap, if empty
  bool tier_1_bandwidth = false;
  bool can_forward = false;
  std::vector<std::string> network_tags;
  std::vector<std::string> zones;  // the preferred one first; the head has one
  std::string target_shape;        // over several zones
  bool is_compact = false;         // in a placement policy
  int max_distance = 0;
  GcpMarket market = GcpMarket::standard;
  std::string termination_action;
  std::string on_host_maintenance;
  std::string maintenance_interval;
  std::string reservation;       // a name, or "projects/P/reservations/NAME"
  std::string accelerator_type;  // attached to a type that has none of its own: "nvidia-tesla-t4"
  int accelerators = 0;
  int threads_per_core = 0;
  std::string min_cpu_platform;
  std::optional<GcpShield> shield;
  std::string confidential_type;    // SEV, SEV_SNP or TDX
  std::string account;              // the user's own, by its email; else neap makes one for the role
  std::vector<std::string> scopes;  // cloud-platform, if empty
  Labels labels;                    // with the cluster's
  Labels metadata;                  // with enable-oslogin; never startup-script, which is neap's
  Labels resource_tags;
  std::string overrides;  // a JSON merge patch of Compute's InstanceProperties, applied last
  bool operator==(const GcpMachine&) const = default;
};

struct GcpSubnet {
  std::string name;
  std::string region;
  std::string range;
  bool private_access = true;
  bool flow_logs = false;
  std::map<std::string, std::string> secondary_ranges;  // by name
  bool operator==(const GcpSubnet&) const = default;
};

// One that neap makes.
struct GcpNetwork {
  std::string name;
  int mtu = 0;
  std::string routing_mode;
  std::string profile;  // a link, for RDMA
  std::vector<GcpSubnet> subnets;
  bool has_nat = false;   // with its router, in each region that has a subnet
  int nat_addresses = 0;  // in each; Google picks them, if zero
  bool operator==(const GcpNetwork&) const = default;
};

struct GcpPorts {
  std::string protocol;
  std::vector<std::string> ports;
  bool operator==(const GcpPorts&) const = default;
};

struct GcpFirewall {
  std::string name;
  std::string network;  // a link, to the network or to one of its subnetworks
  bool is_egress = false;
  bool denies = false;
  int priority = 1000;
  std::vector<GcpPorts> ports;
  std::vector<std::string> source_ranges;  // here and below, a link to a subnetwork stands for its range
  std::vector<std::string> destination_ranges;
  std::vector<std::string> source_tags;
  std::vector<std::string> target_tags;
  std::vector<std::string> source_accounts;
  std::vector<std::string> target_accounts;
  std::string log_metadata;  // nothing is logged, if empty
  bool operator==(const GcpFirewall&) const = default;
};

// Private service access.
struct GcpPeering {
  std::string network;  // a link
  std::string address;
  int prefix_length = 16;
  bool operator==(const GcpPeering&) const = default;
};

// A service account that the file asks for. Its email is <id>@<project>.iam.gserviceaccount.com.
struct GcpAccount {
  std::string id;
  std::string display_name;
  std::vector<std::string> roles;  // in the project: "roles/storage.objectViewer"
  bool operator==(const GcpAccount&) const = default;
};

enum class GcpStoreKind { filestore, lustre, bucket, nfs_server };

// Shared storage that neap makes, and keeps at `down`.
struct GcpStore {
  std::string name;  // under which its data is kept: the module's id
  GcpStoreKind kind = GcpStoreKind::filestore;
  std::string id;        // its name at Google; neap derives one, if empty
  std::string location;  // a zone or a region
  std::string network;   // a link
  std::string tier;      // Filestore's tier, a bucket's storage class, or an NFS server's disk type
  int size_gb = 0;
  std::string share;  // Filestore's, or Lustre's file system
  std::string connect_mode;
  std::string reserved_range;
  std::string protocol;
  int throughput = 0;  // Lustre's, in MB/s for each TiB
  bool is_protected = false;
  bool has_versions = false;
  bool is_hierarchical = false;
  std::vector<std::string> viewers;  // of a bucket: "user:ada@example.com"
  Labels labels;
  std::string server_type;
  GcpMachine server;                 // with the head's image, if it names none
  std::vector<std::string> exports;  // an NFS server's: "/exports/home"
  bool operator==(const GcpStore&) const = default;
};

// How a node mounts something.
struct GcpShare {
  std::string fs_type;  // nfs, lustre or gcsfuse
  std::string store;    // the GcpStore whose address, or whose name if it is a bucket, replaces `server`
  std::string server;   // an address, or a bucket; with "@tcp" for Lustre
  std::string remote;   // "/nfsshare"; nothing for a bucket
  std::string options;
  bool operator==(const GcpShare&) const = default;
};

struct GcpSettings {
  std::string project;
  std::string region;
  Labels labels;
  std::vector<GcpNetwork> networks;
  std::vector<GcpFirewall> firewalls;
  std::vector<GcpPeering> peerings;
  std::vector<GcpAccount> accounts;
  std::vector<GcpStore> stores;
  std::vector<std::string> services;  // APIs that must be enabled, besides those that neap calls
  GcpDisk state_disk{.type = "pd-ssd", .size_gb = 50};
  std::string store_key;  // in Cloud KMS: the default key of the cluster's own bucket

  // Filled in at `up`.
  std::string project_number;
  std::map<std::string, std::string> images;       // by family; they stay pinned
  std::map<std::string, std::string> networks_of;  // by existing subnetwork
  std::map<std::string, std::string> ranges_of;    // likewise
  bool operator==(const GcpSettings&) const = default;
};

}  // namespace neap
