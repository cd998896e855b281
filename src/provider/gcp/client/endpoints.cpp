#include "provider/gcp/client/endpoints.h"

#include "base/process.h"
#include "net/encoding.h"

namespace neap::provider::gcp {
namespace {

struct Place {
  std::string_view host;
  std::string_view path;
  std::string_view prefix;  // before the path, where one server plays them all
};

Place place_of(Service service) {
  switch (service) {
    case Service::compute: return {"compute.googleapis.com", "/compute/v1/"};
    case Service::compute_beta: return {"compute.googleapis.com", "/compute/beta/"};
    case Service::storage: return {"storage.googleapis.com", "/storage/v1/"};
    case Service::upload: return {"storage.googleapis.com", "/upload/storage/v1/"};
    case Service::file: return {"file.googleapis.com", "/v1/", "/file"};
    case Service::lustre: return {"lustre.googleapis.com", "/v1/", "/lustre"};
    case Service::iam: return {"iam.googleapis.com", "/v1/", "/iam"};
    case Service::iam_credentials: return {"iamcredentials.googleapis.com", "/v1/", "/iamcredentials"};
    case Service::resource_manager: return {"cloudresourcemanager.googleapis.com", "/v1/", "/cloudresourcemanager"};
    case Service::service_usage: return {"serviceusage.googleapis.com", "/v1/", "/serviceusage"};
    case Service::service_networking: return {"servicenetworking.googleapis.com", "/v1/", "/servicenetworking"};
    case Service::secret_manager: return {"secretmanager.googleapis.com", "/v1/", "/secretmanager"};
    case Service::billing: return {"cloudbilling.googleapis.com", "/v1/", "/cloudbilling"};
    case Service::token: return {"oauth2.googleapis.com", "/token"};
    case Service::tunnel: return {"tunnel.cloudproxy.app", "/v4/", "/iap"};
  }
  std::unreachable();
}

}  // namespace

std::string api_of(Service service) { return std::string(place_of(service).host); }

std::string public_base(Service service) {
  const Place place = place_of(service);
  return fmt::format("https://{}{}", place.host, place.path);
}

std::string form_of(const Query& query) {
  std::string form;
  for (const auto& [name, value] : query)
    form += fmt::format("{}{}={}", form.empty() ? "" : "&", name, net::url_encode(value));
  return form;
}

Result<net::Url> url_of(Service service, std::string_view path, const Query& query) {
  std::string base = environment_variable(endpoint_variable).value_or("");
  if (base.ends_with('/')) base.pop_back();
  const Place place = place_of(service);
  base = base.empty() ? public_base(service) : fmt::format("{}{}{}", base, place.prefix, place.path);
  auto url = net::parse_url(fmt::format("{}{}{}{}", base, path, query.empty() ? "" : "?", form_of(query)));
  if (url) return url;
  return fail("bad_url", fmt::format("{}{} is not a URL", base, path),
              fmt::format("check the names in it, and {} if that is set", endpoint_variable));
}

}  // namespace neap::provider::gcp
