#include "provider/cloud/guest/guest.h"

#include "protocol/layout.h"
#include "provider/cloud/guest/take_over.h"
#include "provider/cloud/guest/traits.h"
#include "sandbox/mounts.h"

namespace neap::provider {

Traits Guest::traits() const { return read_traits("/"); }

Result<> Guest::power_off() {
  NEAP_TRY(systemctl({"--no-block", "poweroff"}));
  return {};
}

// The new file takes its SELinux label from the directory.
Result<> Guest::install_program(std::string_view bytes) {
  return write_atomically(layout::program, bytes, {.mode = 0755, .durable = true});
}

Result<> Guest::unmount_shared(const Mount& mount) { return sandbox::detach(mount.path); }

Result<> Guest::install_host_keys(const std::map<std::string, std::string>& files) {
  return take_over_host_keys(files);
}

Result<> Guest::stop_rival(const std::string& name) {
  if (!has_unit(name + ".service")) return {};
  for (const char* verb : {"disable", "stop"}) NEAP_TRY(systemctl({"--no-reload", verb, name + ".service"}));
  return {};
}

Result<> Guest::admit_through_pam(bool takes_passwords) { return take_over_logins(takes_passwords); }

Duration mount_patience(const NodeConfig& config) { return std::min<Duration>(config.boot_timeout / 2, 5min); }

}  // namespace neap::provider
