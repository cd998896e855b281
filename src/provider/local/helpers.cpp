#include "provider/local/helpers.h"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "base/accounts.h"
#include "provider/local/builder_host.h"
#include "provider/local/host.h"
#include "provider/local/host_socket.h"
#include "provider/local/init.h"
#include "provider/local/local.h"
#include "provider/local/paths.h"
#include "sandbox/namespaces.h"
#include "sandbox/probe.h"

namespace neap::provider::local {
namespace {

int report(const Result<>& outcome) {
  if (!outcome) std::ignore = write_all(STDOUT_FILENO, encode(outcome.error()), "the outcome");
  return outcome ? 0 : 1;
}

// The files may belong to any of the sandbox's users.
Result<> remove_as_sandbox_root(const Path& path) {
  return sandbox::run_isolated(
      {.ids = sandbox::choose_id_map(sandbox::read_host_ids()), .prepare = [&] { return remove_tree(path); }});
}

Result<> supply(std::string_view config) { return supply_host(NEAP_TRY(decode<HostConfig>(config))); }

Result<Exit> enter(const Path& cluster, const InstanceId& instance, const std::string& user,
                   std::span<const std::string> argv) {
  const HostAnswer node =
      NEAP_TRY(ask_host(cluster / folder::host_socket, {.verb = HostVerb::enter, .ids = {instance}}));
  const bool single_id = sandbox::choose_id_map(sandbox::read_host_ids()).mode == sandbox::IdMode::single;
  NEAP_TRY(sandbox::join_namespaces(node.descriptor.get()));
  if (single_id) NEAP_TRY(sandbox::tolerate_single_id());
  const auto terminal = environment_variable("TERM");
  clearenv();
  umask(022);
  const Account account = NEAP_TRY(find_account_with_groups(user));
  Command command{.argv = {account.shell, "-lc", R"(cd 2>/dev/null; exec "$@")", "neap"},
                  .environment = login_environment(account),
                  .user = account};
  command.argv.insert(command.argv.end(), argv.begin(), argv.end());
  if (terminal) command.environment["TERM"] = *terminal;
  // The terminal signals the command itself.
  for (const int number : {SIGINT, SIGQUIT}) signal(number, SIG_IGN);
  return wait_for(NEAP_TRY(spawn(command, {.in = STDIN_FILENO,
                                           .out = STDOUT_FILENO,
                                           .err = STDERR_FILENO,
                                           .own_session = false,
                                           .ends_with_parent = true})));
}

int enter_or_explain(std::span<const std::string> arguments) {
  const auto exit = enter(arguments[0], InstanceId(arguments[1]), arguments[2], arguments.subspan(3));
  if (exit) return exit->status;
  fmt::print(stderr, "error: {}\n  fix: {}\n", exit.error().cause, exit.error().fix);
  return 1;
}

}  // namespace

Command helper_command(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {std::string(own_program), "internal"});
  return {.argv = std::move(arguments), .name = "neap"};
}

Result<> call_helper(std::vector<std::string> arguments, const Path& directory, std::vector<int> descriptors) {
  Command command = helper_command(std::move(arguments));
  command.directory = directory;
  // The host process stays for long, and has no use for the operator's secrets.
  command.inherit_environment = false;
  command.environment["PATH"] = environment_variable("PATH").value_or("");
  Pipe outcome = NEAP_TRY(make_pipe());
  const pid_t helper = NEAP_TRY(
      spawn(command, {.out = outcome.writer.get(), .extra = std::move(descriptors), .ends_with_parent = true}));
  outcome.writer.close();
  const auto printed = read_all(outcome.reader.get(), "a helper's output");
  const Exit exit = wait_for(helper);
  if (exit.succeeded()) return {};
  if (const auto error = decode<Error>(printed.value_or(""))) return Failure(*error);
  return fail("sandbox", fmt::format("neap's helper {} ended with status {}", command.argv[2], exit.status),
              "try again");
}

std::optional<int> run_helper(std::string_view name, std::span<const std::string> arguments) {
  if (name == "local-probe") return report(sandbox::probe());
  if (name == "local-host") return report(become_host());
  if (name == "local-supply" && arguments.size() == 1) return report(supply(arguments[0]));
  if (name == "local-builder" && arguments.size() == 1) return report(become_builders_host());
  if (name == "local-init") return run_init();
  if (name == "local-remove" && arguments.size() == 1) return report(remove_as_sandbox_root(arguments[0]));
  if (name == "local-enter" && arguments.size() > 3) return enter_or_explain(arguments);
  return std::nullopt;
}

}  // namespace neap::provider::local
