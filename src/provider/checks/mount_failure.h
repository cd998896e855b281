#pragma once

// Why a mount failed on a machine that has the client.

#include "provider/checks/node_facts.h"
#include "provider/share.h"

namespace neap::provider {

struct Server {
  std::string host;  // none for a bucket
  std::uint16_t port = 0;
};

// `lnet_port` is where this machine's Lustre has been told to connect.
Server server_of(const Share& share, std::optional<std::int64_t> lnet_port = {});

enum class Reach { open, no_name, refused, silent };

struct MountEvidence {
  Server server;
  Reach reach = Reach::open;
  std::string said;  // by mount
  Drivers drivers;   // with the file system's module
};

// The codes are no_dns_answer, port_blocked, wrong_mount_name, no_kernel_module and mount_failed.
// `barriers` are what filters traffic there: "firewall rules".
Error explain_mount(const Share& share, const MountEvidence& evidence, std::string_view barriers);
// The kernel module that mounts it.
std::string module_of(const Share& share);

}  // namespace neap::provider
