#pragma once

#include "formats/parallelcluster/setting.h"
#include "spec/spec.h"

namespace neap::formats::parallelcluster {

// The names of what the cluster makes without a DeletionPolicy, which ParallelCluster takes for Delete.
std::vector<std::string> disposable_storage(const Setting& shared_storage);
std::vector<Mount> read_mounts(const Setting& shared_storage, Report& report);

void note_unrehearsed_snapshots(const Setting& shared_storage, Report& report);

// From the MountDir of an EphemeralVolume.
std::string read_scratch(const Setting& mount_dir, Report& report);

// Warns where shared storage takes the place of the nodes' own scratch directory.
void check_scratch_is_not_shared(const Setting& shared_storage, const Spec& spec, Report& report);

}  // namespace neap::formats::parallelcluster
