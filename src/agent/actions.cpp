#include <algorithm>

#include "agent/boot.h"
#include "agent/conventions.h"
#include "base/accounts.h"
#include "base/dos_text.h"
#include "base/text.h"
#include "protocol/layout.h"

namespace neap::agent {
namespace {

Result<Command> install(Boot& boot, const Script& script, const Path& file) {
  const std::string content = without_dos_marks(NEAP_TRY(boot.environment.fetch_script(boot.config(), script)));
  NEAP_TRY(write_atomically(file, content, {.mode = 0700}));
  Command command{.argv = {file}, .environment = login_environment(NEAP_TRY(find_account("root"))), .directory = "/"};
  if (content.starts_with("#!")) {
    const auto words = words_of(std::string_view(content).substr(2, content.find('\n') - 2));
    if (!words.empty() && !path_exists(words[0])) {
      return fail("boot_failed",
                  fmt::format("{} needs the interpreter {}, which the image lacks", script.source, words[0]),
                  "change the script's first line, or use an image that has it");
    }
  } else if (!content.starts_with("\177ELF")) {
    command.argv.insert(command.argv.begin(), "bash");
  }
  command.argv.insert(command.argv.end(), script.args.begin(), script.args.end());
  return command;
}

// It writes straight to the log, so a daemon that it leaves behind neither blocks the boot nor loses its output.
Result<> run_script(Boot& boot, const Script& script, const Command& command) {
  Journal& journal = boot.journal;
  journal.say("running " + script.source);
  const off_t begin = journal.log_size();
  const pid_t child = NEAP_TRY(spawn(command, {.out = journal.log().get(), .err = journal.log().get()}));
  std::optional<Exit> exit;
  while (!wait_until([&] { return (exit = poll_exit(child)).has_value(); },
                     Deadline(std::min<Duration>(1s, boot.deadline.left())))) {
    if (boot.deadline.passed()) {
      exit = kill_for_timeout(child);
      break;
    }
    journal.flush();
  }
  if (exit->succeeded()) return {};
  std::string output(last_lines(journal.log_between(begin, journal.log_size()), 5));
  keep_tail(output, 600);
  const std::string evidence = output.empty() ? "it printed nothing" : "its output ends with: " + output;
  if (exit->timed_out) {
    return fail("boot_timeout",
                fmt::format("{} was still running after the boot timeout of {}; {}", script.source,
                            format_duration(boot.config().boot_timeout), evidence),
                "mend the script, or raise DevSettings.Timeouts");
  }
  return fail("boot_failed", fmt::format("{} exited with status {}; {}", script.source, exit->status, evidence),
              "mend the script, then run neap up again; the node's log, from neap logs, has all that it printed");
}

}  // namespace

Result<> run_actions(Boot& boot, std::string_view name, std::span<const Script> scripts, std::optional<int> revision) {
  const Path folder = Path(layout::agent_state) / boot.self.instance.text() / name;
  const std::string occasion = revision ? std::to_string(*revision) : "";
  if (read_file(folder / "done") == occasion) return {};
  NEAP_TRY(make_directory(folder, 0700));
  // All are fetched before any runs.
  std::vector<Command> commands;
  for (const auto& script : scripts) {
    commands.push_back(NEAP_TRY(install(boot, script, folder / std::to_string(commands.size() + 1))));
    commands.back().environment.merge(action_environment(boot.config(), name, script));
  }
  for (std::size_t i = 0; i < scripts.size(); ++i) NEAP_TRY(run_script(boot, scripts[i], commands[i]));
  return write_atomically(folder / "done", occasion, {.durable = true});
}

}  // namespace neap::agent
