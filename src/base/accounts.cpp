#include "base/accounts.h"

#include "base/files.h"
#include "base/text.h"

namespace neap {

std::optional<Account> parse_account(std::string_view line) {
  const auto fields = split(line, ':');
  if (fields.size() != 7) return std::nullopt;
  const auto user = parse_integer(fields[2]);
  const auto group = parse_integer(fields[3]);
  if (!user || !group) return std::nullopt;
  const Owner ids{.user = static_cast<uid_t>(*user), .group = static_cast<gid_t>(*group)};
  return Account{
      .name = std::string(fields[0]), .ids = ids, .groups = {ids.group}, .home = fields[5], .shell = fields[6]};
}

Result<Account> find_account(const std::string& user) {
  // Most are in the file, and that spares a process.
  const std::string listed = read_file("/etc/passwd").value_or("");
  for (const auto line : lines_of(listed)) {
    if (auto account = parse_account(line); account && account->name == user) return *std::move(account);
  }
  const Output found = NEAP_TRY(run({.argv = {"getent", "passwd", user}}, 30s));
  if (auto account = parse_account(trim(found.out))) return *std::move(account);
  return fail("no_such_user", fmt::format("this machine has no user {}", user), "use an image that has this user");
}

Result<Account> find_account_with_groups(const std::string& user) {
  Account account = NEAP_TRY(find_account(user));
  const std::string groups = NEAP_TRY(output_of({.argv = {"id", "-G", account.name}}, 30s));
  account.groups.clear();
  for (const auto word : words_of(groups)) {
    if (const auto group = parse_integer(word)) account.groups.push_back(static_cast<gid_t>(*group));
  }
  return account;
}

Environment login_environment(const Account& account) {
  return {{"HOME", account.home},
          {"LOGNAME", account.name},
          {"PATH", std::string(system_path)},
          {"SHELL", account.shell},
          {"USER", account.name}};
}

// As the user, who owns all that these paths lead to.
Result<> admit_keys(const Account& user, std::string_view keys) {
  constexpr auto script = R"sh(
    umask 077
    mkdir -p .ssh
    file=.ssh/authorized_keys
    [ -z "$(tail -c 1 $file 2>/dev/null)" ] || echo >>$file
    while IFS= read -r key; do
      [ -z "$key" ] || grep -qsxF -e "$key" $file || printf '%s\n' "$key" >>$file || exit
    done)sh";
  NEAP_TRY(make_directory(user.home, 0750, user.ids));
  NEAP_TRY(
      output_of({.argv = {"sh", "-c", script}, .user = user, .directory = user.home}, 60s, fmt::format("{}\n", keys)));
  return {};
}

}  // namespace neap
