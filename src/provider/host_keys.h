#pragma once

// A node's SSH host keys.

#include <map>
#include <string>
#include <vector>

#include "base/files.h"

namespace neap::provider {

inline constexpr auto ssh_directory = "/etc/ssh";

// Makes `files`, which are contents by name, the only host keys in `directory`.
Result<> replace_host_keys(const Path& directory, const std::map<std::string, std::string>& files);
// The private ones.
Result<std::vector<Path>> list_host_keys(const Path& directory);
// An sshd_config with `keys` in place of those that it names.
std::string with_host_keys(std::string_view config, const std::vector<Path>& keys);
// An sshd_config that consults PAM, in place of what an earlier call added.
std::string with_login_settings(std::string config, bool takes_passwords);

}  // namespace neap::provider
