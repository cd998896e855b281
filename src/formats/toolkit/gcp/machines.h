#pragma once

#include "formats/toolkit/gcp/site.h"
#include "spec/spec.h"

namespace neap::formats::toolkit {

struct MachineSource {
  const Fields& record;
  const Fields& place;  // has its zones, subnetwork and placement: a v5 node group's partition, or else the record
  Role role = Role::compute;
  std::string cluster;  // with which the nodes' names start
  std::string type;
  Shape shape;
  std::int64_t count = 1;
};

GcpMachine read_gcp_machine(const MachineSource& source, GcpSite& site);

// What a controller says of the whole cluster.
void read_gcp_controller(const Fields& controller, GcpSite& site);

// None for cloud-platform alone.
std::vector<std::string> read_scopes(const Fields& record, std::string_view key);
std::string read_account(const Fields& record, std::string_view key);
// Without startup-script.
Labels read_metadata(const Fields& record);

}  // namespace neap::formats::toolkit
