#include "cli/terminal.h"

#include <unistd.h>

#include "base/text.h"
#include "cli/output.h"

namespace neap::cli {

void tell(std::string_view text) { std::ignore = write_all(STDERR_FILENO, text, "standard error"); }

bool can_ask() { return isatty(STDIN_FILENO) == 1; }

std::optional<std::string> ask(std::string_view question) {
  tell(question);
  std::string answer;
  for (char c = 0; c != '\n'; answer += c) {
    if (read(STDIN_FILENO, &c, 1) != 1) return std::nullopt;
  }
  return std::string(trim(answer));
}

Result<> confirm(const Arguments& arguments, std::string_view question) {
  if (arguments.yes) return {};
  if (!can_ask()) return fail("not_confirmed", "there is no terminal to ask on, so nothing was changed", "add --yes");
  const std::string answer = lower_case(ask(fmt::format("{} [y/N] ", question)).value_or(""));
  if (answer == "y" || answer == "yes") return {};
  return fail("not_confirmed", "you did not say yes, so nothing was changed", "run it again to go ahead");
}

void Progress::say(std::string_view what) const {
  tell(fmt::format("[{:5.1f} s] {}\n", std::chrono::duration<double>(now() - began_).count(), what));
}

void Progress::update(const std::string& what) {
  if (what == last_ && !repeat_.passed()) return;
  say(what);
  last_ = what;
  repeat_ = Deadline(15s);
}

deploy::Progress Progress::for_deployer() {
  return {.announce =
              [this](deploy::Action action, const provider::ResourceKey& key) {
                say(fmt::format("{} {}", name_of(action), label_of(key)));
              },
          .say = [this](std::string_view what) { say(what); },
          .update = [this](const std::string& what) { update(what); }};
}

}  // namespace neap::cli
