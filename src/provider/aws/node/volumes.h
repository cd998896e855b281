#pragma once

// On the head: the file's EBS volumes, which it serves to the other nodes.

#include "base/process.h"
#include "provider/aws/storage/locator.h"
#include "spec/spec.h"

namespace neap::provider::aws {

// Where the head mounts and exports it. No other volume has had that path, so a node cannot get the one before.
Path served_path(const Mount& mount);

// The type of what a device holds, from a run of `blkid -p -o export`: a file system's, "linux_raid_member",
// "partitions", or empty if it is blank. Any doubt is a failure, since a blank device gets formatted.
Result<std::string> content_of(const Output& probe, const Path& device);

// Puts an array together, formats only what is blank, and mounts it at `served_path`.
Result<> mount_volumes(const Mount& mount, const std::vector<AttachedVolume>& volumes, Duration patience);
// Writes out what is cached, so that the volumes can be detached.
Result<> release_volumes(const Mount& mount);

}  // namespace neap::provider::aws
