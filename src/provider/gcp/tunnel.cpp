#include "provider/gcp/tunnel.h"

#include <unistd.h>

#include "base/text.h"
#include "net/websocket.h"
#include "provider/cloud/relay.h"
#include "provider/gcp/client/api.h"

namespace neap::provider::gcp {
namespace {

enum Tag : std::uint8_t { connected = 1, data = 4, acknowledged = 7 };
constexpr std::uint64_t most_unconfirmed = std::uint64_t{4} << 20;

Result<> relay_through_iap(const std::string& project, const InstanceId& vm, IapStream& stream) {
  const auto api = NEAP_TRY(Api::open(Caller::person));
  const auto parts = split(vm.text(), '.');
  const net::Url url = NEAP_TRY(url_of(Service::tunnel, "connect",
                                       {{"project", project},
                                        {"zone", std::string(parts.back())},
                                        {"instance", std::string(parts.front())},
                                        {"interface", "nic0"},
                                        {"port", "22"},
                                        {"newWebsocket", "True"}}));
  const auto receive = [&](std::string_view bytes) -> Result<std::string> {
    NEAP_TRY(write_all(STDOUT_FILENO, NEAP_TRY(stream.take(bytes)), "the tunnel"));
    return stream.acknowledgement();
  };
  return net::converse(url,
                       {{"authorization", "Bearer " + NEAP_TRY(api->credentials().token())},
                        {"origin", "bot:iap-tunneler"},
                        {"sec-websocket-protocol", "relay.tunnel.cloudproxy.app"}},
                       {.input = STDIN_FILENO,
                        .on_input = [&](std::string_view bytes) { return stream.to_message(bytes); },
                        .on_received = receive,
                        .wants_input = [&] { return stream.may_send(); },
                        .largest_input = IapStream::largest_data});
}

}  // namespace

std::string IapStream::to_message(std::string_view bytes) {
  sent_ += bytes.size();
  return net::big_endian(data, 2) + net::big_endian(bytes.size(), 4) + std::string(bytes);
}

Result<std::string> IapStream::take(std::string_view bytes) {
  pending_ += bytes;
  std::string arrived;
  std::string_view rest = pending_;
  while (rest.size() >= 6) {
    const std::uint64_t tag = net::from_big_endian(rest.substr(0, 2));
    if (tag != connected && tag != data && tag != acknowledged)
      return fail("bad_reply", fmt::format("IAP sent a message of the unknown kind {}", tag), "try again");
    const std::size_t start = tag == acknowledged ? 2 : 6;
    const std::size_t size = tag == acknowledged ? 8 : net::from_big_endian(rest.substr(2, 4));
    if (rest.size() < start + size) break;
    const std::string_view content = rest.substr(start, size);
    if (tag == data) arrived += content;
    if (tag == acknowledged) confirmed_ = net::from_big_endian(content);
    is_connected_ = true;
    rest.remove_prefix(start + size);
  }
  pending_.erase(0, pending_.size() - rest.size());
  received_ += arrived.size();
  return arrived;
}

std::string IapStream::acknowledgement() {
  if (received_ - acknowledged_ < 2 * largest_data) return {};
  acknowledged_ = received_;
  return net::big_endian(acknowledged, 2) + net::big_endian(received_, 8);
}

bool IapStream::may_send() const { return is_connected_ && sent_ < confirmed_ + most_unconfirmed; }

// The private address comes last: from outside the network, trying it costs seconds, and may reach a stranger.
Result<> run_tunnel(const std::string& project, const InstanceId& vm, const std::string& public_address,
                    const std::string& private_address) {
  if (relay_to_sshd(public_address)) return {};
  IapStream stream;
  auto relayed = relay_through_iap(project, vm, stream);
  if (relayed || stream.is_connected()) return relayed;
  if (relay_to_sshd(private_address)) return {};
  return fail(
      "no_route", fmt::format("neither SSH nor IAP reaches the head node: {}", relayed.error().cause),
      "grant yourself roles/iap.tunnelResourceAccessor, and let the firewall admit TCP port 22 from 35.235.240.0/20");
}

}  // namespace neap::provider::gcp
