#pragma once

#include "provider/aws/client/transport.h"

namespace neap::provider::aws::client {

// Follows the credential chain afresh. Roles are assumed at STS in `region`. The error is "no_credentials", unless
// their server is merely out of reach.
Result<Credentials> fetch_credentials(Transport& transport, const std::string& region);

}  // namespace neap::provider::aws::client
