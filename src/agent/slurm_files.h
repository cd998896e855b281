#pragma once

#include "agent/boot.h"
#include "slurm/config.h"

namespace neap::agent {

slurm::Site site_of(const Boot& boot);
// Lines that someone has added to the node's slurm.conf, outside neap's block, are kept.
Result<> write_slurm_files(const Boot& boot, const Scheduling& wanted, const Path& directory);
// The head only makes sure that its own exists.
Result<> write_site_settings(const Boot& boot);

}  // namespace neap::agent
