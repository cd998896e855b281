#include "agent/logins.h"

#include <shadow.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "agent/directory.h"
#include "agent/homes.h"
#include "agent/login_files.h"
#include "agent/managed_block.h"
#include "base/accounts.h"
#include "base/text.h"

namespace neap::agent {
namespace {

constexpr auto listed_sudoers = "/etc/sudoers.d/neap-users";
constexpr uid_t first_person = 1000;

Result<> rewrite_accounts(std::span<const ListedUser> users, bool has_single_id) {
  const AccountFiles before{NEAP_TRY(read_file("/etc/passwd")), NEAP_TRY(read_file("/etc/group"))};
  const AccountFiles after = NEAP_TRY(with_users(before, users, has_single_id));
  if (after == before) return {};
  NEAP_TRY(write_atomically("/etc/passwd", after.passwd));
  NEAP_TRY(write_atomically("/etc/group", after.group));
  if (find_program("restorecon")) std::ignore = run({.argv = {"restorecon", "/etc/passwd", "/etc/group"}}, 60s);
  return {};
}

// The lock is the one that useradd takes.
Result<> keep_accounts(const NodeConfig& config) {
  const bool has_single_id = NEAP_TRY(find_account(config.user)).ids.user == 0;
  NEAP_TRY(checked(lckpwdf(), "lock /etc/passwd"));
  auto rewritten = rewrite_accounts(config.logins.users, has_single_id);
  ulckpwdf();
  return rewritten;
}

Result<> keep_sudoers(std::span<const ListedUser> users) {
  std::string rules;
  for (const auto& user : users) {
    if (user.has_sudo) rules += fmt::format("{} ALL=(ALL) NOPASSWD:ALL\n", user.name);
  }
  if (rules.empty()) return remove_tree(listed_sudoers);
  NEAP_TRY(make_directory(Path(listed_sudoers).parent_path(), 0750));
  return write_atomically(listed_sudoers, rules, {.mode = 0440});
}

Result<> furnish_home(Boot& boot, const ListedUser& listed) {
  const Account user = NEAP_TRY(find_account(listed.name));
  struct stat home{};
  if (stat(user.home.c_str(), &home) == 0 && home.st_uid != user.ids.user) {
    return fail(
        "boot_failed",
        fmt::format("{} belongs to the id {}, and {} is to have {}", user.home, home.st_uid, user.name, user.ids.user),
        "give the user that Uid in Neap.Users, or change the home's owner with chown -R");
  }
  NEAP_TRY(make_home(user, 0700));
  // What a user has done to their own files must not stop the head.
  if (const auto made = make_cluster_key(user); !made)
    boot.journal.say(fmt::format("{} has no key for the other nodes: {}", user.name, made.error().cause));
  if (const auto admitted = admit_listed_keys(user, listed.keys); !admitted)
    boot.journal.say(fmt::format("the public keys of {} are not in place: {}", user.name, admitted.error().cause));
  return {};
}

Result<> keep_pam_rules(Boot& boot) {
  const NodeConfig& config = boot.config();
  for (const std::string service : {"sshd", "su", "su-l", "sudo", "sudo-i"}) {
    const Path file = "/etc/pam.d/" + service;
    const std::string block = pam_block(service, config, boot.node);
    if (block.empty() && !has_block(read_file(file).value_or(""))) continue;
    if (service == "sshd")
      NEAP_TRY(boot.environment.admit_through_pam(config.logins.directory && config.role != Role::compute));
    if (path_exists(file)) NEAP_TRY(keep_block(file, block, Position::first));
  }
  return {};
}

Result<> welcome(const std::string& name, bool with_key) {
  const Account user = NEAP_TRY(find_account(name));
  if (!path_exists(user.home)) NEAP_TRY(make_home(user, 0700));
  return with_key && !path_exists(user.home / ".ssh/id_ed25519") ? make_cluster_key(user) : Result<>{};
}

Result<> check_for_a_job(const std::string& name, const std::string& node, const std::string& default_user) {
  if (name == default_user) return {};
  const Account user = NEAP_TRY(find_account(name));
  if (user.ids.user < first_person) return {};
  const Command squeue = NEAP_TRY(slurm::find_installation())
                             .command("bin/squeue", {"--noheader", "--all", "--states=RUNNING", "--format=%i",
                                                     fmt::format("--user={}", user.ids.user), "--nodelist=" + node});
  if (!trim(NEAP_TRY(output_of(squeue, 20s))).empty()) return {};
  return fail("no_job", fmt::format("{} has no job on {}; get one with salloc first", name, node));
}

int status_for_pam(const Result<>& outcome) {
  if (!outcome) std::ignore = write_all(STDOUT_FILENO, fmt::format("neap: {}\n", outcome.error().cause), "the reason");
  return outcome ? 0 : 1;
}

}  // namespace

Result<> follow_logins(Boot& boot, const Logins& before) {
  const NodeConfig& config = boot.config();
  const std::vector<ListedUser>& users = config.logins.users;
  // The file is the only trace of users who were removed while the node was off.
  if (users != before.users || (users.empty() && read_file("/etc/passwd").value_or("").contains(listed_user_mark))) {
    NEAP_TRY(keep_accounts(config));
    NEAP_TRY(keep_sudoers(users));
  }
  // Only the head writes what is shared.
  for (const auto& user : users) {
    if (config.role == Role::head && std::ranges::count(before.users, user) == 0) NEAP_TRY(furnish_home(boot, user));
  }
  NEAP_TRY(follow_directory(boot, before.directory));
  return keep_pam_rules(boot);
}

int run_first_login(std::span<const std::string> arguments) {
  return status_for_pam(welcome(environment_variable("PAM_USER").value_or(""), !arguments.empty()));
}

int run_job_gate(std::span<const std::string> arguments) {
  if (arguments.size() != 2) return 1;
  return status_for_pam(check_for_a_job(environment_variable("PAM_USER").value_or(""), arguments[0], arguments[1]));
}

}  // namespace neap::agent
