#pragma once

#include "formats/parallelcluster/setting.h"
#include "spec/spec.h"

namespace neap::formats::parallelcluster {

// Reports everything in the file that the key tables do not allow.
void validate(const Setting& file, std::optional<ProviderKind> provider, Report& report);

// Reports each outermost key that the file sets and the provider does not honour.
void report_unhonoured(const Setting& file, ProviderKind provider, Report& report);

}  // namespace neap::formats::parallelcluster
