#pragma once

#include "spec/nodes.h"

namespace neap::provider::gcp {

// The market is part of an instance template, so a group that falls back has a second one, made from this.
inline Group on_demand(Group group) {
  GcpMachine& machine = group.machine.gcp;
  machine.market = GcpMarket::standard;
  // Its Spot VMs do not migrate either, but an E2 VM on demand must.
  machine.on_host_maintenance = group.machine.instance_types.at(0).starts_with("e2-") ? "MIGRATE" : "TERMINATE";
  return group;
}

}  // namespace neap::provider::gcp
