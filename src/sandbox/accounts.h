#pragma once

#include <string>

namespace neap::sandbox {

struct AccountFiles {
  std::string passwd;
  std::string group;
  std::string shadow;
};

// An image's system accounts, without its people, and with those that a cloud's Slurm image has: slurm, munge, sshd
// and the default user. With a single id, all of those are root under other names.
AccountFiles sandbox_accounts(std::string_view passwd, std::string_view group, const std::string& user, bool single_id);

// One of those files, with the entries that a machine has added to its own copy, but for its default user's.
std::string with_added_accounts(std::string_view fresh, std::string_view written);

}  // namespace neap::sandbox
