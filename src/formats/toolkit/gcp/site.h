#pragma once

#include <set>

#include "formats/toolkit/fields.h"
#include "spec/gcp_settings.h"

namespace neap::formats::toolkit {

// What the modules of one blueprint share on Google Cloud, and what they ask of it.
struct GcpSite {
  GcpSettings settings;
  bool is_v5 = false;          // so it has the defaults of the last release with those modules
  std::string zone;            // for a machine that names none
  std::set<std::string> seen;  // "network lab-net": what may be made, or said, only once
};

// The blueprint's labels, the record's own under `key`, and those that name its module.
Labels labels_of(const Fields& record, std::string_view key, const GcpSite& site);
// False, and reported at `key`, if the blueprint already makes such a thing of that name.
bool claim(std::string_view kind, const std::string& name, const Fields& record, std::string_view key, GcpSite& site);

}  // namespace neap::formats::toolkit
