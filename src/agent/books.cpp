#include "agent/books.h"

#include <algorithm>

#include "agent/database.h"
#include "agent/directories.h"
#include "agent/services.h"
#include "base/accounts.h"
#include "base/ports.h"
#include "base/text.h"
#include "slurm/accounting.h"

namespace neap::agent {
namespace {

constexpr auto slurmdbd_service = "slurmdbd";
constexpr Duration question_period = 30s;
// It may be converting years of jobs.
constexpr Duration longest_slurmdbd_start = 6h;
constexpr std::string_view refusal_mark = "mysql_real_connect failed: ";

Path slurmdbd_conf() { return accounting_runtime / "slurmdbd.conf"; }
Path slurmdbd_log() { return provider::log_of({.name = slurmdbd_service}); }

std::string place_of(const Accounting& accounting) { return fmt::format("{}:{}", accounting.host, accounting.port); }

// What the database said, or why it could not be reached.
std::optional<std::string> refusal_in(std::string_view log) {
  const auto mark = log.rfind(refusal_mark);
  if (mark == std::string_view::npos) return std::nullopt;
  return std::string(split(log.substr(mark + refusal_mark.size()), '\n')[0]);
}

Failure database_failure(const Accounting& accounting, std::string_view evidence) {
  if (accounting.keeper == Bookkeeper::head) {
    return fail("no_database", fmt::format("slurmdbd cannot use the head node's MariaDB: {}", evidence),
                "read mariadb.log and slurmdbd.log in /var/log/neap on the head node");
  }
  return fail("no_database", fmt::format("slurmdbd cannot use the database at {}: {}", place_of(accounting), evidence),
              evidence.contains("Access denied")
                  ? "check the user name, the password in its secret, and that user's rights on the database"
                  : "check its address, and that its security group or firewall admits the head node");
}

}  // namespace

Books::Books(std::unique_ptr<provider::NodeEnvironment> environment, ClusterName cluster, slurm::Installation slurm,
             slurm::Site site)
    : environment_(std::move(environment)),
      cluster_(std::move(cluster)),
      // slurmdbd reads its file from beside slurm.conf. Here the password is in memory only.
      slurm_{.prefix = std::move(slurm.prefix), .config_directory = accounting_runtime},
      site_(std::move(site)),
      thread_([this](const std::stop_token& stop) { attend(stop); }) {}

void Books::follow(Wish wish) {
  const std::scoped_lock lock(mutex_);
  if (wish_ == wish) return;
  wish_ = std::move(wish);
  has_news_ = true;
  standing_.reset();
  changed_.notify_all();
}

std::optional<Result<>> Books::standing(Deadline deadline) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, deadline.left(), [&] { return standing_.has_value(); });
  return standing_;
}

bool Books::is_outdated() {
  const std::scoped_lock lock(mutex_);
  return has_news_;
}

void Books::attend(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  Duration pause = question_period;
  bool is_set_up = false;
  while (!stop.stop_requested()) {
    if (changed_.wait_for(lock, stop, pause, [&] { return has_news_; })) is_set_up = has_news_ = false;
    if (!wish_) continue;
    const Wish wish = *wish_;
    lock.unlock();
    Result<> outcome = is_set_up ? Result<>{} : set_up(wish);
    is_set_up = outcome.has_value();
    if (outcome) outcome = ask(wish);
    lock.lock();
    const bool failed_before = standing_ && !*standing_;
    pause = outcome ? question_period : failed_before ? std::min(2 * pause, question_period) : 1s;
    if (!has_news_) standing_ = outcome;
    changed_.notify_all();
  }
}

Result<> Books::set_up(const Wish& wish) {
  const Bookkeeper keeper = wish.accounting.keeper;
  const bool runs_slurmdbd = keeper == Bookkeeper::head || keeper == Bookkeeper::database;
  if (!runs_slurmdbd) {
    NEAP_TRY(environment_->stop_service(slurmdbd_service));
    NEAP_TRY(remove_tree(slurmdbd_conf()));
  }
  if (keeper != Bookkeeper::head) NEAP_TRY(environment_->stop_service(database_service));
  if (keeper == Bookkeeper::nobody) return {};

  const Account owner = NEAP_TRY(find_account("slurm"));
  NEAP_TRY(make_owned_directory(accounting_runtime, 0700, owner));
  NEAP_TRY(write_atomically(slurm_.config_file(), slurm::render_client_conf(cluster_, wish.accounting, site_)));
  if (!runs_slurmdbd) return {};
  if (!path_exists(slurm_.prefix / "sbin/slurmdbd")) {
    return fail("no_slurmdbd", "the head node's image lacks slurmdbd",
                keeper == Bookkeeper::head ? "use an image with slurmdbd and MariaDB, or install them on the head node"
                                           : "use an image with slurmdbd, or install it on the head node");
  }
  if (keeper == Bookkeeper::head) NEAP_TRY(start_database(*environment_, owner, site_.version));
  if (!wish.password && !wish.accounting.password_secret.empty())
    return fail("no_secret", "the database's password could not be read", "see the finding secret_unreadable");
  return start_slurmdbd(wish, owner);
}

Result<> Books::start_slurmdbd(const Wish& wish, const Account& owner) {
  const std::string conf = NEAP_TRY(slurm::render_slurmdbd_conf(cluster_, wish.accounting, wish.password.value_or(""),
                                                                accounting_runtime / "slurmdbd.pid"));
  if (read_file(slurmdbd_conf()) != conf) {
    NEAP_TRY(environment_->stop_service(slurmdbd_service));
    NEAP_TRY(write_atomically(slurmdbd_conf(), conf, {.mode = 0600, .owner = owner.ids}));
  }
  const std::size_t older = read_file(slurmdbd_log()).value_or("").size();
  Command command = slurm_.command("sbin/slurmdbd", {"-D"});
  command.environment["MYSQL_UNIX_PORT"] = database_socket;
  NEAP_TRY(environment_->start_service(
      {.name = slurmdbd_service, .argv = std::move(command.argv), .environment = std::move(command.environment)}));
  // It tries the database every five seconds, and listens once that has answered.
  std::string log;
  const auto has_settled = [&] {
    log = read_file(slurmdbd_log()).value_or("");
    log.erase(0, older <= log.size() ? older : 0);
    return is_listening(slurm::slurmdbd_port) || refusal_in(log) || environment_->service_exit(slurmdbd_service) ||
           is_outdated();
  };
  wait_until(has_settled, Deadline(longest_slurmdbd_start), 200ms, 20ms);
  if (is_listening(slurm::slurmdbd_port)) return {};
  if (const auto refusal = refusal_in(log)) return database_failure(wish.accounting, *refusal);
  return fail("no_slurmdbd", "slurmdbd does not start: " + complaint_in(read_file(slurmdbd_log()).value_or("")),
              fmt::format("read {} on the head node", slurmdbd_log()));
}

Result<> Books::ask(const Wish& wish) const {
  const Accounting& accounting = wish.accounting;
  if (accounting.keeper == Bookkeeper::nobody) return {};
  const Output answer = NEAP_TRY(run(slurm_.command("bin/sacctmgr", {"-n", "list", "tres", "format=id"}), 20s));
  if (answer.exit.succeeded() && !trim(answer.out).empty()) return {};
  const std::string evidence(answer.exit.timed_out ? "there is no answer" : trim(last_lines(answer.err, 1)));
  if (accounting.keeper != Bookkeeper::external) {
    const std::string log = read_file(slurmdbd_log()).value_or("");
    return database_failure(accounting, refusal_in(last_lines(log, 10)).value_or(evidence));
  }
  return fail("no_slurmdbd", fmt::format("the slurmdbd at {} does not answer: {}", place_of(accounting), evidence),
              "check that it runs, that the head node may reach it, and that it has the cluster's munge key and a "
              "Slurm that is no older");
}

}  // namespace neap::agent
