#include "cli/cli.h"

#include <nss.h>
#include <unistd.h>

#include <csignal>

#include "agent/agent.h"
#include "agent/gpu_health.h"
#include "agent/logins.h"
#include "base/log.h"
#include "cli/gcluster/gcluster.h"
#include "cli/manual.h"
#include "cli/output.h"
#include "cli/pcluster/pcluster.h"
#include "cli/verbs.h"
#include "controller/controller.h"
#include "controller/hooks.h"
#include "net/identity.h"
#include "protocol/layout.h"
#include "slurm/prologs.h"

namespace neap::cli {
namespace {

constexpr int usage_status = 2;

int run_daemon(Result<> (*daemon)()) {
  const auto ended = daemon();
  if (!ended) log("error: {}; {}", ended.error().cause, ended.error().fix);
  return 1;
}

// Slurm starts one for every job, so they come before any setting up that they can do without.
std::optional<int> run_hook(const std::vector<std::string>& argv) {
  const Path called = Path(argv.at(0)).filename();
  if (called == Path(layout::prolog_hook).filename()) return controller::run_prolog_hook();
  if (called == Path(layout::power_hook).filename()) return controller::run_power_hook();
  return std::nullopt;
}

// The roles that neap starts itself in. They are no part of the command line's promise.
std::optional<int> run_internal(const std::vector<std::string>& argv) {
  const Path called = Path(argv.at(0)).filename();
  if (called == Path(slurm::job_prolog_hook).filename()) return agent::run_job_prolog();
  if (argv.size() < 3 || argv[1] != "internal") return std::nullopt;
  if (argv[2] == "agent") return run_daemon(agent::run_agent);
  if (argv[2] == "first-login") return agent::run_first_login(std::span(argv).subspan(3));
  if (argv[2] == "has-a-job") return agent::run_job_gate(std::span(argv).subspan(3));
  if (argv[2] == "controller") return run_daemon(controller::run_controller);
  if (argv[2] == "complete") return complete(std::span(argv).subspan(3));
  return provider::run_helper(argv[2], std::span(argv).subspan(3));
}

// As the program's own name, or as its first argument.
std::optional<int> run_in_place_of_another(std::span<const std::string> argv) {
  for (std::size_t i = 0; i < std::min<std::size_t>(argv.size(), 2); ++i) {
    const std::string called = i == 0 ? Path(argv[0]).filename().native() : argv[i];
    if (called == "pcluster") return pcluster::run(argv.subspan(i + 1));
    if (called == "gcluster" || called == "ghpc") return gcluster::run(called, argv.subspan(i + 1));
  }
  return std::nullopt;
}

Result<Outcome> run_verb(const Arguments& arguments) {
  switch (arguments.verb) {
    case Verb::init: return init(arguments);
    case Verb::check: return check(arguments);
    case Verb::plan: return plan(arguments);
    case Verb::up: return up(arguments);
    case Verb::down: return down(arguments);
    case Verb::list: return list(arguments);
    case Verb::status: return arguments.watch ? watch_status(arguments) : status(arguments);
    case Verb::exec:
    case Verb::ssh: return visit(arguments);
    case Verb::logs: return logs(arguments);
    case Verb::why: return why(arguments);
    case Verb::doctor: return doctor(arguments);
    case Verb::events: return events(arguments);
    case Verb::stop:
    case Verb::start: return stop_or_start(arguments);
    case Verb::image_build:
    case Verb::image_check:
    case Verb::image_list:
    case Verb::image_logs:
    case Verb::image_delete: return image(arguments);
    case Verb::inject: return inject(arguments);
    case Verb::replay: return replay_trace(arguments);
    case Verb::completion: return completion(arguments);
    case Verb::man: return man_page(arguments);
    case Verb::leftovers: return leftovers(arguments);
  }
  std::unreachable();
}

// Rendered beforehand, as a signal handler may do little but write.
std::string farewell;
int farewell_stream = STDERR_FILENO;

void explain_interruptions(bool json) {
  const Finding finding{.code = "interrupted",
                        .message = "interrupted; what has been started goes on",
                        .fix = "run the command again to finish"};
  farewell = json ? to_json(failed({finding})) : "\n" + to_text(finding, "");
  farewell_stream = json ? STDOUT_FILENO : STDERR_FILENO;
  struct sigaction once{};
  once.sa_flags = SA_RESETHAND;
  once.sa_handler = [](int number) {
    std::ignore = write(farewell_stream, farewell.data(), farewell.size());
    raise(number);
  };
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &once, nullptr);
}

// Its findings are what was asked for, so they belong on standard output.
bool print_answer(const Outcome& outcome) {
  std::string text;
  for (const auto& finding : outcome.findings) text += to_text(finding, "");
  return write_all(STDOUT_FILENO, text + to_text(outcome), "the result").has_value();
}

Result<Outcome> run_guarded(const Arguments& arguments) {
  try {
    return run_verb(arguments);
  } catch (const std::exception& error) {
    return fail("bug", fmt::format("neap stopped unexpectedly: {}", error.what()), "report this as a bug");
  }
}

}  // namespace

int run(const std::vector<std::string>& argv) {
  __nss_configure_lookup("hosts", "files dns");  // a static program must never load the host's modules
  signal(SIGPIPE, SIG_IGN);
  signal(SIGCHLD, SIG_DFL);  // an inherited "ignore" would hide how children end
  if (const auto status = run_hook(argv)) return *status;
  net::start_openssl();
  if (const auto status = run_internal(argv)) return *status;
  if (const auto status = run_in_place_of_another(argv)) return *status;

  const auto parsed = parse_arguments(argv);
  if (!parsed) {
    print(failed({to_finding(parsed.error())}), asks_for_json(argv));
    return usage_status;
  }
  if (!parsed->help.empty()) return write_all(1, parsed->help, "the help") ? 0 : 1;
  if (parsed->verb == Verb::up || parsed->verb == Verb::down || parsed->verb == Verb::image_build)
    explain_interruptions(parsed->json);
  const auto ran = run_guarded(*parsed);
  const Outcome outcome = ran ? *ran : failed({to_finding(ran.error())});
  const bool is_an_answer =
      std::holds_alternative<AnswerView>(outcome.view) || std::holds_alternative<AuditView>(outcome.view);
  const bool printed = is_an_answer && !parsed->json ? print_answer(outcome) : print(outcome, parsed->json);
  if (const auto* command = std::get_if<CommandView>(&outcome.view)) return command->output.exit.status;
  if (!ran && ran.error().code == "usage") return usage_status;
  return outcome.ok && printed ? 0 : 1;
}

}  // namespace neap::cli
