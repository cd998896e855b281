#include "sandbox/network.h"

#include "base/process.h"

namespace neap::sandbox {
namespace {

constexpr int doomed_group = 77;

int high_byte(HostNumber number) { return std::to_underlying(number) / 256; }
int low_byte(HostNumber number) { return std::to_underlying(number) % 256; }

// Tied to the address, so that no neighbour's cache is stale when the address is reused.
std::string hardware_address(HostNumber number) {
  return fmt::format("02:00:0a:4d:{:02x}:{:02x}", high_byte(number), low_byte(number));
}

Result<> run_ip(std::string_view commands) {
  NEAP_TRY(output_of({.argv = {"ip", "-force", "-batch", "-"}}, 60s, commands));
  return {};
}

}  // namespace

Address address_of(HostNumber number) {
  return Address(fmt::format("10.77.{}.{}", high_byte(number), low_byte(number)));
}

HostNumber AddressPool::take() {
  const int size = static_cast<int>(taken_.size()) * 2 + 5;
  for (;; ++next_) {
    if (next_ >= size) next_ = 0;
    const HostNumber number{std::to_underlying(first_pooled_number) + next_};
    if (!taken_.insert(number).second) continue;
    ++next_;
    return number;
  }
}

Result<> make_bridge() {
  return run_ip(fmt::format("link set lo up\nlink add br0 address {} up type bridge\naddress add {}/16 dev br0\n",
                            hardware_address(bridge_number), address_of(bridge_number)));
}

Result<> add_links(std::span<const Link> links) {
  std::string commands;
  for (const auto& link : links) {
    commands += fmt::format(
        "link add node{0} type veth peer name eth0 address {1} netns {2}\n"
        "link set node{0} addrgenmode none master br0 up\n",
        std::to_underlying(link.number), hardware_address(link.number), link.process);
  }
  return run_ip(commands);
}

void remove_links(std::span<const HostNumber> numbers) {
  if (numbers.empty()) return;
  // The kernel pauses once for a whole group, and else once for each link.
  std::string commands;
  for (const auto number : numbers)
    commands += fmt::format("link set node{} group {}\n", std::to_underlying(number), doomed_group);
  // It fails for links that have gone with their namespaces.
  std::ignore = run_ip(commands + fmt::format("link delete group {}\n", doomed_group));
}

Result<> raise_link(HostNumber number) {
  return run_ip(
      fmt::format("link set lo up\naddress add {}/16 dev eth0\nlink set eth0 addrgenmode none\nlink set eth0 up\n",
                  address_of(number)));
}

}  // namespace neap::sandbox
