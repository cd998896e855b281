#pragma once

#include "base/files.h"

namespace neap::provider {

// The type of the topmost file system at `path`, from the text of /proc/self/mounts. `path` holds no white space.
std::optional<std::string> type_mounted_at(std::string_view table, const Path& path);
Result<std::optional<std::string>> type_mounted_at(const Path& path);

}  // namespace neap::provider
