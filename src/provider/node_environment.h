#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/process.h"
#include "protocol/node_messages.h"
#include "provider/share.h"

namespace neap::provider {

struct NodeIdentity {
  InstanceId instance;
  Address address;
};

// What a real machine has, and a container lacks.
struct Traits {
  bool has_cgroups = false;
  bool has_own_hardware = false;  // the CPUs, memory and GPUs of its instance type
  bool has_own_boot_time = false;
  bool has_own_drivers = false;  // its image brings the kernel's modules
};

// A daemon that stays in the foreground. It outlives the agent, and is restarted whenever it ends.
struct Service {
  std::string name;
  std::vector<std::string> argv;
  std::string user;  // root if empty
  Environment environment;
  bool operator==(const Service&) const = default;
};

// Where a service's standard output and error go.
Path log_of(const Service& service);

// What the agent cannot do in the same way everywhere. Every call is safe to repeat.
class NodeEnvironment {
 public:
  virtual ~NodeEnvironment() = default;

  virtual Result<NodeIdentity> identity() = 0;
  virtual Traits traits() const = 0;
  // Stops whatever in the image would get in neap's way.
  virtual Result<> take_over(const NodeConfig& config) = 0;
  virtual Result<> power_off() = 0;
  // Whether the provider has given notice that it will take this machine back. False if that cannot be learnt.
  virtual bool is_being_reclaimed() = 0;
  // `bytes` become layout::program in one step. What already runs goes on with the old ones.
  virtual Result<> install_program(std::string_view bytes) = 0;
  // The digest_note of the program that the machine booted with, if its provider has one.
  virtual std::string program_note() { return ""; }

  // On the head: makes the state volume appear at layout::volume.
  virtual Result<> mount_volume() = 0;
  // The file's storage, as far as it takes a client to mount. It waits for nothing, so a server may still be empty.
  virtual Result<std::vector<Share>> shares(const NodeConfig& /*config*/) { return std::vector<Share>{}; }
  // /home and the file's storage.
  virtual Result<> mount_shared(const NodeConfig& config) = 0;
  // Whoever has files open there keeps them. Nothing is deleted.
  virtual Result<> unmount_shared(const Mount& mount) = 0;
  virtual Result<std::string> fetch_script(const NodeConfig& config, const Script& script) = 0;
  // On the head: from the provider's secret store.
  virtual Result<std::string> fetch_secret(const std::string& name) {
    return fail("unsupported", fmt::format("this provider has no secret store with {}", name));
  }

  // Contents by name, such as "ssh_host_ed25519_key" and its ".pub". From then on sshd offers only these.
  // Call it before `ssh_server`.
  virtual Result<> install_host_keys(const std::map<std::string, std::string>& files) = 0;
  // From then on sshd consults /etc/pam.d/sshd, and also takes passwords or no longer does. Likewise before
  // `ssh_server`.
  virtual Result<> admit_through_pam(bool /*takes_passwords*/) { return {}; }
  // The SSH server to start; none where the image runs its own.
  virtual Result<std::optional<Service>> ssh_server() = 0;

  // One that already runs is left running; a changed definition counts from its next start.
  virtual Result<> start_service(const Service& service) = 0;
  // Ends it with SIGTERM, and returns once a new process has been started. slurmd's jobs go on.
  virtual Result<> restart_service(const std::string& name) = 0;
  // Ends it with SIGTERM, for good. Fine if it was never started.
  virtual Result<> stop_service(const std::string& /*name*/) { return {}; }
  // Likewise the image's own service of that name, which neap's is about to stand in for.
  virtual Result<> stop_rival(const std::string& /*name*/) { return {}; }
  // How it last ended, if it is not running now.
  virtual std::optional<Exit> service_exit(const std::string& name) = 0;
};

}  // namespace neap::provider
