#pragma once

#include "formats/parallelcluster/setting.h"
#include "spec/spec.h"

namespace neap::formats::parallelcluster {

// Reports everything in the file that the key tables do not allow.
void validate(const Setting& file, std::optional<ProviderKind> provider, Report& report);

// Notes each outermost key that the file sets and the local provider does not honour.
void note_unrehearsed(const Setting& setting, Report& report);

}  // namespace neap::formats::parallelcluster
