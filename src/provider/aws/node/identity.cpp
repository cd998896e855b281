#include "provider/aws/node/identity.h"

#include "base/text.h"
#include "provider/aws/client/flat_json.h"

namespace neap::provider::aws {
namespace {

constexpr auto fix = "check that the instance's metadata service is enabled, and that no proxy or firewall hides it";

Result<std::string> require(Metadata& metadata, std::string_view path) {
  const auto value = NEAP_TRY(metadata.get(path));
  if (value && !trim(*value).empty()) return std::string(trim(*value));
  return fail("boot_failed", fmt::format("the metadata service has no {}", path), fix);
}

}  // namespace

Result<InstanceIdentity> parse_identity(std::string_view document) {
  const auto members = client::flat_members(document);
  const auto member = [&](const char* name) -> Result<std::string> {
    if (const auto found = members.find(name); found != members.end()) return found->second;
    return fail("boot_failed", fmt::format("the instance's identity document has no {}", name), fix);
  };
  InstanceIdentity identity;
  identity.node.instance = InstanceId(NEAP_TRY(member("instanceId")));
  identity.node.address = Address(NEAP_TRY(member("privateIp")));
  identity.account = NEAP_TRY(member("accountId"));
  identity.region = NEAP_TRY(member("region"));
  return identity;
}

Result<InstanceIdentity> read_identity(Metadata& metadata) {
  return parse_identity(NEAP_TRY(require(metadata, "dynamic/instance-identity/document")));
}

Result<std::string> read_vpc_networks(Metadata& metadata) {
  const std::string mac = NEAP_TRY(require(metadata, "meta-data/mac"));
  return require(metadata, fmt::format("meta-data/network/interfaces/macs/{}/vpc-ipv4-cidr-blocks", mac));
}

}  // namespace neap::provider::aws
