#pragma once

#include "base/process.h"

namespace neap::agent {

// The ids of a user differ between images, and the state volume outlives images.
Result<> make_owned_directory(const Path& path, mode_t mode, const Account& owner);
// `to` is never found half copied, even after a power cut.
Result<> copy_whole(const Path& from, const Path& to);

}  // namespace neap::agent
