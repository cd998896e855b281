#pragma once

// The texts of the files that decide who may log in. Pure.

#include <span>

#include "base/error.h"
#include "spec/nodes.h"

namespace neap::agent {

// In the comment field of each account that neap has added.
inline constexpr std::string_view listed_user_mark = "listed in the cluster file";

struct AccountFiles {
  std::string passwd;
  std::string group;
  bool operator==(const AccountFiles&) const = default;
};

// With `users` in place of those that neap added before. Fails if the image has one's name or number. In a sandbox with
// a single id, all are root.
Result<AccountFiles> with_users(const AccountFiles& files, std::span<const ListedUser> users, bool has_single_id);

// "dc=corp,dc=example,dc=com".
std::string search_base_of(const DirectoryService& directory);
// With commas between.
std::string urls_of(const DirectoryService& directory);
// What SSSD is told of the domain, but for the password.
std::map<std::string, std::string> domain_settings(const DirectoryService& directory);
std::string render_sssd_conf(const DirectoryService& directory, std::string_view password);
// An nsswitch.conf that also asks SSSD for users and groups.
std::string with_sssd(std::string_view nsswitch);

// The lines that go before the image's own in /etc/pam.d/`service`.
std::string pam_block(std::string_view service, const NodeConfig& config, const NodeName& node);

}  // namespace neap::agent
