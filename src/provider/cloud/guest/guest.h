#pragma once

#include "provider/cloud/guest/systemd.h"

namespace neap::provider {

// What all virtual machines with systemd have in common.
class Guest : public NodeEnvironment {
 public:
  Traits traits() const override;
  Result<> power_off() override;
  Result<> install_program(std::string_view bytes) override;
  Result<> unmount_shared(const Mount& mount) override;
  Result<> install_host_keys(const std::map<std::string, std::string>& files) override;
  Result<std::optional<Service>> ssh_server() override { return std::nullopt; }
  Result<> start_service(const Service& service) override { return units_.start(service); }
  Result<> restart_service(const std::string& name) override { return units_.restart(name); }
  Result<> stop_service(const std::string& name) override { return stop_own_unit(name); }
  Result<> stop_rival(const std::string& name) override;
  Result<> admit_through_pam(bool takes_passwords) override;
  std::optional<Exit> service_exit(const std::string& name) override { return units_.exit_of(name); }

 private:
  Units units_;
};

// How long a mount may be tried: short enough for the reason to be reported before the boot times out.
Duration mount_patience(const NodeConfig& config);

}  // namespace neap::provider
