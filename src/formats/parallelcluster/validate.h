#pragma once

#include "formats/parallelcluster/setting.h"
#include "spec/spec.h"

namespace neap::formats::parallelcluster {

struct Strictness {
  bool needs_networks = true;
  bool has_local_images = false;  // which may go by their names
};

// Reports everything in the file that the key tables do not allow.
void validate(const Setting& file, Strictness strictness, Report& report);

// Reports each outermost key that the file sets and the provider does not honour.
void report_unhonoured(const Setting& file, ProviderKind provider, Report& report);

// Never `unstated`. `of_section` is what this gave for the section that holds the key.
Support support_of(const Key& key, ProviderKind provider, Support of_section);

}  // namespace neap::formats::parallelcluster
