#include "provider/local/init.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/accounts.h"
#include "base/log.h"
#include "base/text.h"
#include "protocol/layout.h"
#include "provider/local/paths.h"

namespace neap::provider::local {
namespace {

constexpr Duration restart_pause = 1s;
// As long as systemd gives a service between SIGTERM and SIGKILL.
constexpr Duration longest_stop = 90s;
constexpr auto agent_name = "agent";

Path definition_of(const std::string& name) { return inside::services / (name + ".json"); }
Path exit_of(const std::string& name) { return inside::services / (name + ".exit"); }
// There from the request until the new process has been started.
Path restart_of(const std::string& name) { return inside::services / (name + ".restart"); }

struct Supervised {
  pid_t process = 0;
  Deadline next_start{0s};
  std::optional<Deadline> stopping;  // for a restart
};

Result<pid_t> start(const std::string& name) {
  const Service service = NEAP_TRY(decode<Service>(NEAP_TRY(read_file(definition_of(name)))));
  Command command{.argv = service.argv, .environment = service.environment};
  if (!service.user.empty()) command.user = NEAP_TRY(find_account(service.user));
  NEAP_TRY(remove_tree(exit_of(name)));
  if (name == agent_name) return spawn(command, {.out = STDOUT_FILENO, .err = STDERR_FILENO});
  const Fd output = NEAP_TRY(open_file(log_of(service), O_WRONLY | O_CREAT | O_APPEND, 0600));
  return spawn(command, {.out = output.get(), .err = output.get()});
}

void note_exit(const std::string& name, Supervised& service, int status) {
  service = {.next_start = Deadline(restart_pause)};
  std::ignore = write_atomically(exit_of(name), std::to_string(status));
}

void stop_for_restart(Supervised& service) {
  if (!service.stopping) {
    kill(service.process, SIGTERM);
    kill(service.process, SIGCONT);
    service.stopping.emplace(longest_stop);
  } else if (service.stopping->passed()) {
    kill(service.process, SIGKILL);
  }
}

void start_what_is_due(std::map<std::string, Supervised>& services) {
  for (const Path file : list_directory(inside::services).value_or(std::vector<std::string>{})) {
    if (file.extension() != ".json") continue;
    const std::string name = file.stem();
    Supervised& service = services[name];
    const bool restarts = path_exists(restart_of(name));
    if (restarts && service.process != 0) stop_for_restart(service);
    if (service.process != 0 || !(restarts || service.next_start.passed())) continue;
    if (const auto started = start(name)) {
      service.process = *started;
    } else {
      log("cannot start {}: {}", name, started.error().cause);
      note_exit(name, service, 127);
    }
    if (restarts) unlink(restart_of(name).c_str());
  }
}

// Orphans come here too.
void reap(std::map<std::string, Supervised>& services) {
  int status = 0;
  for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
    for (auto& [name, service] : services) {
      if (service.process == ended) note_exit(name, service, exit_from_wait_status(status).status);
    }
  }
}

// slurmctld writes its queue to disk only every few seconds, and when it is asked to stop.
int shut_down(std::map<std::string, Supervised>& services) {
  for (const auto& [name, service] : services) {
    if (service.process != 0) kill(service.process, SIGTERM);
  }
  const auto all_ended = [&] {
    reap(services);
    return std::ranges::all_of(services, [](const auto& item) { return item.second.process == 0; });
  };
  return wait_until(all_ended, Deadline(longest_shutdown)) ? 0 : 1;
}

Result<> define(const Service& service) {
  NEAP_TRY(make_directory(inside::services));
  NEAP_TRY(make_directory(layout::logs));
  return write_atomically(definition_of(service.name), encode(service));
}

}  // namespace

int run_init() {
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGCHLD);
  sigaddset(&awaited, SIGHUP);
  sigaddset(&awaited, SIGTERM);
  sigprocmask(SIG_BLOCK, &awaited, nullptr);
  if (const auto defined = define({.name = agent_name, .argv = {layout::program, "internal", "agent"}}); !defined) {
    log("{}", defined.error().cause);
    return 1;
  }
  std::map<std::string, Supervised> services;
  while (true) {
    reap(services);
    start_what_is_due(services);
    const bool all_run = std::ranges::all_of(
        services, [](const auto& item) { return item.second.process != 0 && !item.second.stopping; });
    const timespec pause{.tv_nsec = 250'000'000};
    if (sigtimedwait(&awaited, nullptr, all_run ? nullptr : &pause) == SIGTERM) return shut_down(services);
  }
}

Result<> start_service(const Service& service) {
  NEAP_TRY(define(service));
  return checked(kill(1, SIGHUP), fmt::format("start {}", service.name));
}

Result<> restart_service(const std::string& name) {
  if (!path_exists(definition_of(name)))
    return fail("bug", fmt::format("cannot restart {}, which was never started", name), "report this as a bug");
  NEAP_TRY(write_atomically(restart_of(name), ""));
  NEAP_TRY(checked(kill(1, SIGHUP), fmt::format("restart {}", name)));
  if (wait_until([&] { return !path_exists(restart_of(name)); }, Deadline(longest_stop + 30s), 100ms)) return {};
  return fail("timeout", fmt::format("{} does not end, even when it is killed", name), "replace the node");
}

// As a restart into a program that ends at once, which the first process of every release can do.
Result<> stop_service(const std::string& name) {
  if (!path_exists(definition_of(name))) return {};
  NEAP_TRY(define({.name = name, .argv = {"true"}}));
  NEAP_TRY(restart_service(name));
  NEAP_TRY(remove_tree(definition_of(name)));
  // Else that end would be taken for the service's own, when it is started again.
  wait_until([&] { return path_exists(exit_of(name)); }, Deadline(5s));
  return remove_tree(exit_of(name));
}

std::optional<Exit> service_exit(const std::string& name) {
  const auto status = parse_integer(read_file(exit_of(name)).value_or(""));
  if (!status) return std::nullopt;
  return Exit{.status = static_cast<int>(*status)};
}

}  // namespace neap::provider::local
