#pragma once

// The head's state volume.

#include "base/process.h"
#include "protocol/layout.h"

namespace neap::provider {

inline const Path volume_home = Path(layout::volume) / "home";

// blkid also finds nothing on a device that it cannot read.
Result<> check_readable(const Path& device);

enum class VolumeContent { blank, ext4 };
// From a run of `blkid -p -o export`. Any doubt is a failure, since a blank volume gets formatted.
Result<VolumeContent> content_from_probe(const Output& probe, const Path& device);

// Waits for it, formats it if it is blank, mounts it, and gives it the image's /home at its first use.
Result<> mount_state_volume(std::string_view volume_id, const std::vector<Path>& device_names);

}  // namespace neap::provider
