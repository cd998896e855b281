#pragma once

#include "formats/toolkit/gcp/site.h"

namespace neap::formats::toolkit {

// The link that instance_image or the older source_image settings give; empty if they give none.
std::string named_image(const Fields& record, const GcpSite& site);
// That, or the Toolkit's default. A retired family gives way to its successor, with a warning.
std::string slurm_image(const Fields& record, GcpSite& site);

}  // namespace neap::formats::toolkit
