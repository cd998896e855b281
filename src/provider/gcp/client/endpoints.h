#pragma once

#include <map>
#include <string>

#include "net/url.h"

namespace neap::provider::gcp {

enum class Service {
  compute,
  compute_beta,
  storage,
  upload,
  file,
  lustre,
  iam,
  iam_credentials,
  resource_manager,
  service_usage,
  service_networking,
  secret_manager,
  billing,
  token,
  tunnel
};

inline constexpr auto endpoint_variable = "NEAP_GCP_ENDPOINT_URL";

// As Service Usage names it: "compute.googleapis.com".
std::string api_of(Service service);
// Where Google itself serves it, with the version: "https://compute.googleapis.com/compute/v1/".
std::string public_base(Service service);

using Query = std::map<std::string, std::string>;

// `path` is already encoded. It honours the variable.
Result<net::Url> url_of(Service service, std::string_view path, const Query& query = {});
std::string form_of(const Query& query);

}  // namespace neap::provider::gcp
