#pragma once

#include "provider/gcp/survey.h"

namespace neap::provider::gcp {

// Deletes one resource, and returns once it is gone. `survey` is the one that it was found in, and `doomed` are the
// links of all that is going. It fails with "in_use" if one of those still holds it, and with "held" if another does.
Result<> remove_found(const Site& site, const Found& found, const Survey& survey, const std::set<std::string>& doomed);

}  // namespace neap::provider::gcp
