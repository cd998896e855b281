#include "agent/accounting.h"

#include "agent/books.h"
#include "agent/slurm_files.h"
#include "agent/troubles.h"
#include "protocol/layout.h"
#include "protocol/site_services.h"
#include "provider/provider.h"
#include "slurm/accounting.h"

namespace neap::agent {
namespace {

constexpr auto accounting_trouble = "accounting_unavailable";
constexpr Duration longest_wait_for_a_stranger = 40s;
constexpr Duration pause_after_a_refusal = 10min;

const Accounting& accounting_of(const Boot& boot) { return boot.config().scheduling.accounting; }

// It says which database slurmctld has last reached, and with which release.
Path acquaintance_file() { return Path(layout::volume) / "slurmdbd-reached"; }

std::string database_identity(const Accounting& accounting) {
  return fmt::format("{} {} {} {} ", name_of(accounting.keeper), accounting.host, accounting.port, accounting.database);
}

std::string acquaintance_of(const Boot& boot) {
  return database_identity(accounting_of(boot)) + text_of(boot.slurm_version);
}

bool is_acquainted(const Boot& boot) { return read_file(acquaintance_file()) == acquaintance_of(boot); }

// Then slurmctld starts whether or not slurmdbd answers, and keeps its records until it does.
bool has_cached_accounts() {
  return path_exists(Path(layout::slurm_state) / "last_tres") &&
         path_exists(Path(layout::slurm_state) / "assoc_mgr_state");
}

// From 24.11 this file has a number after the name, and slurmctld ends if the database knows the cluster by another.
Result<> forget_cluster_id() {
  const Path file = Path(layout::slurm_state) / "clustername";
  const std::string name = NEAP_TRY(read_file_if_present(file)).value_or("");
  return name.contains('|') ? remove_tree(file) : Result<>{};
}

Result<> tell_books(Boot& boot) {
  if (boot.books == nullptr) {
    boot.books = std::make_shared<Books>(NEAP_TRY(provider::open_node_environment(boot.data)), boot.config().cluster,
                                         boot.slurm, site_of(boot));
  }
  Books::Wish wish{.accounting = accounting_of(boot)};
  if (const auto found = boot.assignment.passwords.find(wish.accounting.password_secret);
      found != boot.assignment.passwords.end())
    wish.password = found->second;
  boot.books->follow(std::move(wish));
  return {};
}

void report_standing(Boot& boot, const Result<>& standing) {
  if (standing) return clear_trouble(boot.journal, accounting_trouble);
  report_trouble(boot.journal,
                 {accounting_trouble,
                  fmt::format("jobs run, but {}: {}",
                              boot.keeps_accounts ? "their records wait in slurmctld" : "without records or limits",
                              standing.error().cause),
                  standing.error().fix});
}

// Decides for slurmctld's next start.
Result<> await_books(Boot& boot, bool can_do_without) {
  const bool is_own = accounting_of(boot).keeper == Bookkeeper::head;
  const Duration patience = std::min(boot.deadline.left() / 2, is_own ? Duration(1h) : longest_wait_for_a_stranger);
  const Result<> standing = boot.books->standing(Deadline(patience))
                                .value_or(fail("timeout", "slurmdbd or its database has yet to answer",
                                               "read /var/log/neap/slurmdbd.log on the head node, if this lasts"));
  boot.keeps_accounts = standing || can_do_without;
  report_standing(boot, standing);
  return boot.keeps_accounts && !is_acquainted(boot) ? forget_cluster_id() : Result<>{};
}

// Without its layout, the controller takes slurmctld's absence for an update's, and no fault.
Result<> introduce_slurmdbd(Boot& boot) {
  const Scheduling& scheduling = boot.config().scheduling;
  NEAP_TRY(forget_cluster_id());
  boot.journal.amend([](AgentState& state) { state.layout.clear(); });
  boot.journal.flush();
  boot.keeps_accounts = true;
  boot.deadline = Deadline(2min);
  auto introduced = reconfigure_slurm(boot, slurm::without_accounting(scheduling));
  if (!introduced) {
    boot.keeps_accounts = false;
    boot.deadline = Deadline(boot.config().boot_timeout);
    std::ignore = reconfigure_slurm(boot, slurm::without_accounting(scheduling));
  }
  boot.journal.amend([&](AgentState& state) { state.layout = boot.assignment.layout; });
  return introduced;
}

}  // namespace

Result<> start_accounting(Boot& boot) {
  NEAP_TRY(tell_books(boot));
  // The Toolkit's startup scripts expect sacctmgr to work.
  const bool can_come_later = accounting_of(boot).is_implied && !path_exists(acquaintance_file()) &&
                              boot.config().machine.actions.on_configured.empty();
  if (can_come_later) return write_atomically(accounting_is_near, "");
  NEAP_TRY(await_books(boot, is_acquainted(boot) && has_cached_accounts()));
  return write_slurm_files(boot, boot.config().scheduling, boot.slurm.config_directory);
}

Result<> resume_accounting(Boot& boot) {
  if (boot.config().role != Role::head || accounting_of(boot).keeper == Bookkeeper::nobody) return {};
  boot.keeps_accounts = is_acquainted(boot) && read_file(boot.slurm.config_file()).value_or("").contains("/slurmdbd\n");
  return tell_books(boot);
}

Result<> follow_accounting(Boot& boot, const Accounting& before) {
  const Accounting& accounting = accounting_of(boot);
  if (boot.config().role != Role::head || (accounting.keeper == Bookkeeper::nobody && boot.books == nullptr)) return {};
  NEAP_TRY(tell_books(boot));
  if (accounting == before) return {};
  boot.next_introduction = Deadline(0s);
  if (accounting.keeper != Bookkeeper::nobody) return await_books(boot, is_acquainted(boot) && has_cached_accounts());
  boot.keeps_accounts = false;
  clear_trouble(boot.journal, accounting_trouble);
  return remove_tree(accounting_is_near);
}

void tend_accounting(Boot& boot) {
  if (boot.books == nullptr || accounting_of(boot).keeper == Bookkeeper::nobody) return;
  auto standing = boot.books->standing();
  if (!standing) return;
  if (*standing && !boot.keeps_accounts) {
    if (!boot.next_introduction.passed()) return;
    boot.journal.say("slurmdbd answers");
    standing = introduce_slurmdbd(boot);
    if (!*standing) boot.next_introduction = Deadline(pause_after_a_refusal);
  }
  report_standing(boot, *standing);
  std::ignore = remove_tree(accounting_is_near);
  if (boot.keeps_accounts && !is_acquainted(boot))
    std::ignore = write_atomically(acquaintance_file(), acquaintance_of(boot), {.durable = true});
}

}  // namespace neap::agent
