#include "provider/checks/mount_failure.h"

#include <algorithm>

#include "base/text.h"
#include "provider/checks/node_checks.h"

namespace neap::provider {
namespace {

constexpr std::uint16_t nfs_port = 2049;
constexpr std::uint16_t lustre_port = 988;

bool says_any(std::string_view said, std::initializer_list<std::string_view> phrases) {
  const std::string lower = lower_case(said);
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return lower.contains(phrase); });
}

Error explain_silence(const Share& share, const Server& server, Reach reach, std::string_view barriers) {
  const auto& [host, port] = server;
  if (reach == Reach::no_name) {
    return {"no_dns_answer", fmt::format("DNS has no answer for {}", host),
            "check the name, that the network has DNS support and host names turned on, and that the node's resolver "
            "forwards to the cloud's; an EFS also needs a mount target in the node's zone"};
  }
  return {"port_blocked",
          fmt::format(fmt::runtime(reach == Reach::refused ? "{} refuses TCP port {}" : "{} is silent on TCP port {}"),
                      host, port),
          fmt::format("check that the server runs, and let {} pass TCP {}{} between it and the node", barriers, port,
                      share.fs_type == "lustre" ? " and 1018-1023" : "")};
}

Error explain_refusal(const Share& share, const MountEvidence& evidence) {
  const std::string& host = evidence.server.host;
  if (host.empty()) {
    return {"mount_failed", evidence.said, "check the bucket's name, and that the node's service account may use it"};
  }
  if (!says_any(evidence.said, {"no such file", "does not exist", "access denied", "filesystem name correct"}))
    return {"mount_failed", evidence.said, "check the mount's options; `dmesg` on the node says more"};
  if (share.fs_type == "lustre") {
    return {"wrong_mount_name",
            fmt::format("{} answers, but has no file system with the mount name {} ({})", host,
                        std::string_view(share.remote).substr(share.remote.starts_with('/') ? 1 : 0), evidence.said),
            "use the mount name that the file system's description gives, which is not its id"};
  }
  return {"wrong_mount_name",
          fmt::format("{} answers, but does not export {} to this node ({})", host, share.remote, evidence.said),
          "check the path, and that the export or the file system's policy admits the node"};
}

}  // namespace

Server server_of(const Share& share, std::optional<std::int64_t> lnet_port) {
  if (share.fs_type == "gcsfuse") return {};
  if (share.fs_type == "lustre")
    return {share.server.substr(0, share.server.find('@')),
            static_cast<std::uint16_t>(lnet_port.value_or(lustre_port))};
  Server server{share.server, nfs_port};
  for (const auto option : split(share.options, ',')) {
    const auto value = option.substr(option.find('=') + 1);
    if (option.starts_with("mounttargetip=")) server.host = value;
    if (option.starts_with("port=")) server.port = static_cast<std::uint16_t>(parse_integer(value).value_or(nfs_port));
  }
  return server;
}

std::string module_of(const Share& share) {
  if (share.fs_type == "lustre") return "lustre";
  return share.fs_type == "gcsfuse" ? "fuse" : "nfs";
}

Error explain_mount(const Share& share, const MountEvidence& evidence, std::string_view barriers) {
  if (says_any(evidence.said, {"no such device", "unknown filesystem type", "not supported by the kernel"})) {
    if (auto missing = judge_module(module_of(share), share.path, evidence.drivers)) return *missing;
  }
  return evidence.reach == Reach::open ? explain_refusal(share, evidence)
                                       : explain_silence(share, evidence.server, evidence.reach, barriers);
}

}  // namespace neap::provider
