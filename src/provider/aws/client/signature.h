#pragma once

#include "net/http.h"
#include "provider/aws/client/api.h"
#include "provider/aws/client/credentials.h"

namespace neap::provider::aws::client {

struct Scope {
  std::string region;
  std::string service;  // its signing name
};

// "a=1&b=", for a body.
std::string form_of(const Parameters& parameters);
// "/a%20b?c=1&d", from a path and parameters that are not yet encoded.
std::string target_of(std::string_view path, const Parameters& query);

// Adds the headers of Signature Version 4. The request must have its host header, and a target as target_of() gives.
net::Request signed_request(net::Request request, const Credentials& credentials, const Scope& scope, Time time);

}  // namespace neap::provider::aws::client
