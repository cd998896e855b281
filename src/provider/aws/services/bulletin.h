#pragma once

#include "provider/aws/site.h"
#include "provider/bulletin.h"

namespace neap::provider::aws {

// Route 53's records, the login pools' targets and CloudWatch's logs.
std::unique_ptr<Bulletin> open_bulletin(Site site);

}  // namespace neap::provider::aws
