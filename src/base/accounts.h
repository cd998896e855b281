#pragma once

#include "base/process.h"

namespace neap {

// A static program cannot load the system's name services, so these ask getent and id, which see LDAP users too.

// `user` is a name or a number. Its `groups` hold only its own.
Result<Account> find_account(const std::string& user);
Result<Account> find_account_with_groups(const std::string& user);

// One line of /etc/passwd.
std::optional<Account> parse_account(std::string_view line);

// What a login would set.
Environment login_environment(const Account& account);

// Adds each line of `keys` to the user's authorized_keys, unless it is there. Makes the home if it is missing.
Result<> admit_keys(const Account& user, std::string_view keys);

}  // namespace neap
