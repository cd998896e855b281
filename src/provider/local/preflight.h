#pragma once

#include "base/files.h"

namespace neap::provider::local {

// That the image, "/" for the host, has the programs that nodes run, and the host those that neap runs.
Result<> check_programs(const Path& image);

}  // namespace neap::provider::local
