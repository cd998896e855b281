#include "sandbox/accounts.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace neap::sandbox {
namespace {

constexpr int first_person = 1000;
constexpr int nobody = 65534;

struct Added {
  std::string name;
  int id = 0;
  std::string home;
  std::string shell;
};

// Both files start with name:password:id.
std::vector<std::vector<std::string_view>> system_entries(std::string_view file, const std::vector<Added>& added) {
  std::vector<std::vector<std::string_view>> entries;
  for (const auto line : lines_of(file)) {
    const auto fields = split(line, ':');
    const auto id = fields.size() >= 4 ? parse_integer(fields[2]) : std::nullopt;
    if (!id || (*id >= first_person && *id != nobody)) continue;
    if (std::ranges::none_of(added, [&](const Added& ours) { return ours.name == fields[0] || ours.id == *id; })) {
      entries.push_back(fields);
    }
  }
  return entries;
}

}  // namespace

AccountFiles sandbox_accounts(std::string_view passwd, std::string_view group, const std::string& user,
                              bool single_id) {
  const std::string home = "/home/" + user;
  const std::string no_login = "/usr/sbin/nologin";
  // ssh finds its keys by user id, so a root that shares the user's id shares the home too.
  const std::vector<Added> added{{"root", 0, single_id ? home : "/root", "/bin/bash"},
                                 {user, first_person, home, "/bin/bash"},
                                 {"slurm", 401, "/nonexistent", no_login},
                                 {"munge", 402, "/nonexistent", no_login},
                                 {"sshd", 403, "/run/sshd", no_login}};
  AccountFiles files;
  const auto add_shadow = [&](std::string_view name) {
    files.shadow += fmt::format("{}:*:20000:0:99999:7:::\n", name);
  };
  for (const auto& account : added) {
    const int id = single_id ? 0 : account.id;
    files.passwd += fmt::format("{0}:x:{1}:{1}::{2}:{3}\n", account.name, id, account.home, account.shell);
    files.group += fmt::format("{}:x:{}:\n", account.name, id);
    add_shadow(account.name);
  }
  for (auto& fields : system_entries(passwd, added)) {
    fields[1] = "x";
    files.passwd += fmt::format("{}\n", fmt::join(fields, ":"));
    add_shadow(fields[0]);
  }
  for (const auto& fields : system_entries(group, added)) {
    // sshd gives each terminal to the group tty.
    files.group += fmt::format("{}:x:{}:\n", fields[0], single_id && fields[0] == "tty" ? "0" : fields[2]);
  }
  return files;
}

std::string with_added_accounts(std::string_view fresh, std::string_view written) {
  std::string merged(fresh);
  const std::string known = "\n" + merged;
  for (const auto line : lines_of(written)) {
    const auto fields = split(line, ':');
    if (fields.size() < 4 || parse_integer(fields[2]) == first_person) continue;
    if (!known.contains(fmt::format("\n{}:", fields[0]))) merged += fmt::format("{}\n", line);
  }
  return merged;
}

}  // namespace neap::sandbox
