#include "agent/departure.h"

#include <csignal>

#include "agent/occupants.h"

namespace neap::agent {
namespace {

// sshd shows it to everyone but root, and refuses them.
constexpr auto no_login = "/etc/nologin";
constexpr std::string_view opening = "This login node is leaving the cluster";

}  // namespace

std::string departure_notice(Time leaves, Time now) {
  return fmt::format(
      "{}: it will be terminated in {}, or as soon as everyone has logged out. Please save your work and log in again.",
      opening, format_duration(std::max<Duration>(std::chrono::round<std::chrono::minutes>(leaves - now), 1min)));
}

bool Departure::follow(Role role, Time leaves) {
  const bool is_news = !std::exchange(is_known_, true) || leaves_ != leaves;
  leaves_ = leaves;
  if (leaves == Time()) {
    if (!is_news || !read_file(no_login).value_or("").starts_with(opening)) return false;
    std::ignore = remove_tree(no_login);
    warn_users(list_processes(), "\r\nneap: this login node stays after all.\r\n");
    return false;
  }
  if (role == Role::compute) {
    const auto processes = list_processes();
    for (const pid_t process : is_news ? job_processes(processes) : std::vector<pid_t>{}) kill(process, SIGTERM);
    return !runs_a_job(processes);
  }
  // First, so that nobody slips in after the count.
  if (is_news)
    std::ignore = write_atomically(no_login, fmt::format("{}, and takes no new logins. Use another.\n", opening));
  const auto processes = list_processes();
  if (is_news || now() >= next_warning_) {
    warn_users(processes, fmt::format("\r\n\aneap: {}\r\n", departure_notice(leaves, now())));
    next_warning_ = now() + std::max<Duration>((leaves - now()) / 2, 1min);
  }
  return !has_a_session(processes);
}

}  // namespace neap::agent
