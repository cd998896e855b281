#include "provider/gcp/connection.h"

namespace neap::provider::gcp {
namespace {

constexpr auto connections = "services/servicenetworking.googleapis.com/connections";

}  // namespace

Connection::Connection(const Site& site, std::string_view network_link)
    : api(*site.api),
      network(fmt::format("projects/{}/global/networks/{}", site.project_number, last_part(network_link))) {}

Result<std::vector<std::string>> Connection::ranges() const {
  const Value listed = NEAP_TRY(
      api.call({.path = connections, .service = Service::service_networking, .query = {{"network", network}}}));
  return listed["connections"].first()["reservedPeeringRanges"].texts();
}

Result<> Connection::change(const std::vector<std::string>& from, const std::vector<std::string>& to) const {
  if (from == to) return {};
  Call call{.method = "POST",
            .path = connections,
            .service = Service::service_networking,
            .body = object({{"network", network}, {"reservedPeeringRanges", to}})};
  if (!from.empty()) call.path += fmt::format("/{}", connection_name);
  if (to.empty()) {
    call.body = object({{"consumerNetwork", network}});
  } else if (!from.empty()) {
    call.method = "PATCH";
    call.query = {{"force", "true"}, {"updateMask", "reservedPeeringRanges"}};
  }
  NEAP_TRY(api.change(call));
  return {};
}

}  // namespace neap::provider::gcp
