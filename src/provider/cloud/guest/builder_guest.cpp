#include "provider/cloud/guest/builder_guest.h"

#include "protocol/layout.h"
#include "provider/cloud/guest/systemd.h"
#include "provider/cloud/guest/units.h"
#include "provider/host_keys.h"

namespace neap::provider {
namespace {

class BuilderGuest final : public BuilderMachine {
 public:
  explicit BuilderGuest(std::unique_ptr<ObjectStore> store) : store_(std::move(store)) {}

  ObjectStore& store() override { return *store_; }

  Result<> reboot() override {
    NEAP_TRY(systemctl({"--no-block", "reboot"}));
    return {};
  }

  // cloud-init and Google's guest agent make new host keys for a new instance, and systemd fills an empty machine-id.
  Result<> generalise() override {
    const std::string unit = unit_name("agent");
    NEAP_TRY(systemctl({"--no-reload", "disable", unit}));
    NEAP_TRY(remove_tree("/etc/systemd/system/" + unit));
    NEAP_TRY(remove_tree(Path(layout::boot_data).parent_path()));
    for (const auto& name : NEAP_TRY(list_directory(ssh_directory))) {
      if (name.starts_with("ssh_host_")) NEAP_TRY(remove_tree(Path(ssh_directory) / name));
    }
    for (const char* trace : {"/var/lib/cloud/instance", "/var/lib/cloud/instances", "/var/lib/systemd/random-seed"})
      NEAP_TRY(remove_tree(trace));
    return write_atomically("/etc/machine-id", "", {.mode = 0444});
  }

 private:
  std::unique_ptr<ObjectStore> store_;
};

}  // namespace

std::unique_ptr<BuilderMachine> open_builder_guest(std::unique_ptr<ObjectStore> store) {
  return std::make_unique<BuilderGuest>(std::move(store));
}

}  // namespace neap::provider
