#pragma once

#include "net/url.h"
#include "provider/aws/client/api.h"
#include "provider/aws/client/settings.h"
#include "provider/aws/client/signature.h"

namespace neap::provider::aws::client {

struct ServiceFacts {
  std::string_view name;     // in host names, signatures and IAM actions
  std::string_view version;  // or, for JSON, what X-Amz-Target starts with
  std::string_view setting;  // its name in settings, if that differs
};
ServiceFacts facts_of(ApiService service);

struct Endpoint {
  net::Url url;  // its target comes before a request's own, and does not end with a slash
  Scope scope;
};

// Whether it is safe in a host name. It may still not exist.
bool is_region_name(std::string_view text);

std::string public_host(ApiService service, std::string_view region, bool fips = false);

// Honours overrides and FIPS. For S3 it addresses `bucket`, if there is one.
Result<Endpoint> endpoint_for(const Settings& settings, ApiService service, const std::string& region,
                              const std::string& bucket = {});

}  // namespace neap::provider::aws::client
