#include "provider/aws/node/metadata_guard.h"

#include <set>

#include "base/accounts.h"
#include "base/text.h"

namespace neap::provider::aws {
namespace {

constexpr auto chain = "NEAP_METADATA";

Result<> apply_with_iptables(const MetadataEndpoint& endpoint, std::span<const uid_t> admitted) {
  NEAP_TRY(output_of({.argv = {"iptables-restore", "--noflush"}}, 60s, iptables_rules(admitted)));
  const auto jump = [&](const char* verb) {
    return output_of({.argv = {"iptables", "-w", verb, "OUTPUT", "-d", endpoint.address, "-p", "tcp", "--dport",
                               std::to_string(endpoint.port), "-j", chain}},
                     60s);
  };
  if (!jump("--check")) NEAP_TRY(jump("--insert"));
  return {};
}

}  // namespace

Result<MetadataEndpoint> parse_metadata_endpoint(std::string_view url) {
  constexpr std::string_view scheme = "http://";
  if (url.empty()) return MetadataEndpoint{};
  if (url.starts_with(scheme)) {
    const auto parts = split(split(url.substr(scheme.size()), '/')[0], ':');
    const auto port = parts.size() == 1 ? 80 : parse_integer(parts[1]).value_or(0);
    const bool dotted = split(parts[0], '.').size() == 4 && parts[0].find_first_not_of("0123456789.") == url.npos;
    if (dotted && parts.size() <= 2 && port > 0 && port < 65536) {
      return MetadataEndpoint{.address = std::string(parts[0]), .port = static_cast<int>(port)};
    }
  }
  return fail("boot_failed", fmt::format("cannot limit who reaches the metadata service at {}", url),
              "give AWS_EC2_METADATA_SERVICE_ENDPOINT an IPv4 address, or set HeadNode.Imds.Secured to false");
}

std::string nft_rules(const MetadataEndpoint& endpoint, std::span<const uid_t> admitted) {
  return fmt::format(
      "add table ip neap\nadd chain ip neap metadata {{ type filter hook output priority 0; }}\n"
      "flush chain ip neap metadata\n"
      "add rule ip neap metadata ip daddr {} tcp dport {} meta skuid != {{ {} }} reject\n",
      endpoint.address, endpoint.port, fmt::join(std::set(admitted.begin(), admitted.end()), ", "));
}

std::string iptables_rules(std::span<const uid_t> admitted) {
  std::string rules = fmt::format("*filter\n:{} - [0:0]\n", chain);
  for (const uid_t user : admitted) rules += fmt::format("-A {} -m owner --uid-owner {} -j RETURN\n", chain, user);
  return fmt::format("{}-A {} -j REJECT\nCOMMIT\n", rules, chain);
}

Result<> limit_metadata_to(std::span<const std::string> users) {
  const MetadataEndpoint endpoint =
      NEAP_TRY(parse_metadata_endpoint(environment_variable("AWS_EC2_METADATA_SERVICE_ENDPOINT").value_or("")));
  std::vector<uid_t> admitted;
  for (const auto& user : users) admitted.push_back(NEAP_TRY(find_account(user)).ids.user);
  if (find_program("iptables") && find_program("iptables-restore")) return apply_with_iptables(endpoint, admitted);
  if (!find_program("nft")) {
    return fail("boot_failed", "the image has neither iptables nor nft, so any user could take the head's credentials",
                "use an image with one of them, or set HeadNode.Imds.Secured to false");
  }
  NEAP_TRY(output_of({.argv = {"nft", "-f", "-"}}, 60s, nft_rules(endpoint, admitted)));
  return {};
}

}  // namespace neap::provider::aws
