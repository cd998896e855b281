#pragma once

#include "provider/gcp/site.h"

namespace neap::provider::gcp {

// Also that of its peering.
inline constexpr auto connection_name = "servicenetworking-googleapis-com";

// The connection of a network's private service access, as Service Networking wants it named.
struct Connection {
  Api& api;
  std::string network;  // with the project's number

  Connection(const Site& site, std::string_view network_link);
  Result<std::vector<std::string>> ranges() const;
  // With none, the connection is deleted.
  Result<> change(const std::vector<std::string>& from, const std::vector<std::string>& to) const;
};

}  // namespace neap::provider::gcp
