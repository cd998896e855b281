#pragma once

// What a project holds, of the kinds that a cluster is made of.

#include "provider/gcp/graph.h"
#include "provider/gcp/site.h"

namespace neap::provider::gcp {

struct Item {
  std::string kind;  // of the listing: a volume is a disk, and the store a bucket
  std::string link;
  Value body;
  // Only of the surveyed cluster's own:
  Value policy;               // a bucket's or an account's
  std::string published;      // the address that nodes are given for this storage
  bool is_connected = false;  // a range of private service access
};

struct Survey {
  std::vector<Item> items;
  Value project_policy;
  std::set<Service> disabled;
};

Service service_of(std::string_view kind);
inline bool is_peering_range(const Item& item) { return item.body["purpose"].text() == "VPC_PEERING"; }

// Of VMs and disks, only those that pass `filter`. All of it or an error.
Result<Survey> survey_project(const Site& site, const std::string& filter);
Result<Survey> survey_cluster(const Site& site);

// Where nodes mount it from. Empty while it has no address, and for what is not mounted by address.
std::string mount_address(std::string_view kind, const Value& body);
// The link of the network that a Filestore or Lustre instance is on.
std::string network_of_storage(const Item& item);

}  // namespace neap::provider::gcp
