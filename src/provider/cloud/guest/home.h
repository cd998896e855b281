#pragma once

// /home, which the head keeps on its volume and serves by NFS.

#include <functional>
#include <span>

#include "base/files.h"
#include "protocol/node_messages.h"

namespace neap::provider {

// `id` stands for the device in file handles, so those that clients hold stay good on a rebuilt head.
std::string render_export(const Path& directory, int id, std::span<const std::string_view> networks);
std::string render_exports(std::span<const std::string_view> networks);

// On the head. The keys that the image's own /home admits for `user` go on working after `mount`.
Result<> cover_home(const std::string& user, const InstanceId& instance, const std::function<Result<>()>& mount);
Result<> bind_home(const std::string& user, const InstanceId& instance);
// `file` is in /etc/exports.d.
Result<> serve_exports(const Path& file, std::string_view lines);
// `networks` are CIDR blocks.
Result<> export_home(std::span<const std::string_view> networks);

// On the other nodes. `barriers` are what may keep them from the head: "firewall rules".
Result<> mount_home(const Address& head, Duration patience, std::string_view barriers);

}  // namespace neap::provider
