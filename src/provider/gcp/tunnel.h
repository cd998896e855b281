#pragma once

// ssh's way to the head: its own addresses, or Identity-Aware Proxy.

#include <span>
#include <string>

#include "provider/instances.h"

namespace neap::provider::gcp {

// IAP's protocol within the WebSocket. Pure.
class IapStream {
 public:
  static constexpr std::size_t largest_data = 16384;

  std::string to_message(std::string_view bytes);
  // Takes the next bytes from the proxy, and gives the data in the messages that are now whole.
  Result<std::string> take(std::string_view bytes);
  // The message that is due, if any.
  std::string acknowledgement();
  bool is_connected() const { return is_connected_; }
  bool may_send() const;

 private:
  std::string pending_;
  bool is_connected_ = false;
  std::uint64_t sent_ = 0;
  std::uint64_t confirmed_ = 0;
  std::uint64_t received_ = 0;
  std::uint64_t acknowledged_ = 0;
};

// Joins the standard streams to that VM's sshd. An address may be empty.
Result<> run_tunnel(const std::string& project, const InstanceId& vm, const std::string& public_address,
                    const std::string& private_address);

}  // namespace neap::provider::gcp
