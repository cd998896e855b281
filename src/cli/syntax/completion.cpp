#include "cli/syntax/completion.h"

#include <algorithm>
#include <array>

namespace neap::cli {
namespace {

// bash breaks a word at "=", and completes only what follows.
constexpr auto bash_script = R"sh(# bash completion for {0}
_neap_{0}() {{
  local i line words=() answers=()
  for ((i = 1; i <= COMP_CWORD; i++)); do
    if [[ ${{COMP_WORDS[i]}} != = ]]; then words+=("${{COMP_WORDS[i]}}"); elif ((i == COMP_CWORD)); then words+=(''); fi
  done
  COMPREPLY=()
  mapfile -t answers < <("${{COMP_WORDS[0]/#\~/$HOME}}" internal complete {0} "${{words[@]}}" 2>/dev/null)
  if [[ ${{answers[0]-}} == :files ]]; then
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -f -- "${{words[-1]}}")
  else
    for line in "${{answers[@]}}"; do COMPREPLY+=("${{line%%$'\t'*}}"); done
  fi
}}
complete -F _neap_{0} {0})sh";

constexpr auto zsh_script = R"sh(#compdef {0}
_{0}() {{
  local -a answers typed=("${{(@Q)words[2,CURRENT]}}")
  if compset -P '--[^=]#='; then typed[-1]=("${{IPREFIX%=}}" "$PREFIX"); fi
  answers=(${{(f)"$(${{~words[1]}} internal complete {0} "${{typed[@]}}" 2>/dev/null)"}})
  if [[ $answers[1] == :files ]]; then
    _files
  else
    answers=("${{(@)answers/$'\t'/:}}")
    _describe {0} answers
  fi
}}
if [[ $funcstack[1] == _{0} ]]; then _{0} "$@"; else compdef _{0} {0}; fi)sh";

constexpr auto fish_script = R"sh(# fish completion for {0}
function __neap_{0}
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l answers ($words[1] internal complete {0} $words[2..] "$current" 2>/dev/null)
    if test "$answers[1]" = :files
        __fish_complete_path "$current"
    else
        string join \n -- $answers
    end
end
complete -c {0} -f -a '(__neap_{0})')sh";

bool names_a_file(const Option& option) {
  const std::string& what = option.is_positional() ? option.name : option.value;
  return std::ranges::count(std::array{"FILE", "TRACE", "FOLDER", "BLUEPRINT", "DEPLOYMENT_PATH"}, what) > 0;
}

// Where the words before the last have led.
struct Cursor {
  const Syntax* scope = nullptr;
  const Option* awaiting = nullptr;   // a flag that lacks its value
  const Option* repeating = nullptr;  // one that may have more
  int operands = 0;
  bool is_past_dashes = false;
};

Cursor cursor_after(const Syntax& command, std::span<const std::string> words) {
  Cursor at{.scope = &command};
  for (const std::string& word : words) {
    if (const Option* option = std::exchange(at.awaiting, nullptr)) {
      at.repeating = option->takes_several ? option : nullptr;
    } else if (word == "--") {
      at.is_past_dashes = true;
    } else if (word.starts_with('-')) {
      const Option* flag = at.scope->option(word);
      at.awaiting = flag != nullptr && !flag->value.empty() ? flag : nullptr;
      at.repeating = nullptr;
    } else if (const Syntax* verb = at.scope->verb(word)) {
      at.scope = verb;
    } else if (at.repeating == nullptr) {
      ++at.operands;
    }
  }
  return at;
}

const Option* operand_at(const Cursor& at) {
  int position = 0;
  for (const Option& option : at.scope->options) {
    if (option.is_positional() && position++ == at.operands) return &option;
  }
  return nullptr;
}

}  // namespace

std::string completions_for(const Syntax& command, std::span<const std::string> words,
                            const std::function<std::vector<std::string>()>& clusters) {
  if (words.empty()) return {};
  const std::string& typed = words.back();
  const Cursor at = cursor_after(command, words.first(words.size() - 1));
  if (at.is_past_dashes) return {};
  std::string lines;
  const auto offer = [&](std::string_view word, std::string_view meaning) {
    if (word.starts_with(typed)) lines += fmt::format("{}{}{}\n", word, meaning.empty() ? "" : "\t", meaning);
  };
  const Option* option = at.awaiting;
  if (option == nullptr && !typed.starts_with('-')) option = at.repeating != nullptr ? at.repeating : operand_at(at);
  if (option != nullptr) {
    if (names_a_file(*option)) return ":files\n";
    for (const auto& choice : option->choices()) offer(choice, "");
    if (option->name == "NAME" || option->name == "--cluster-name") {
      for (const auto& name : clusters()) offer(name, "");
    }
  } else if (!typed.starts_with('-') && !at.scope->verbs.empty()) {
    for (const Syntax& verb : at.scope->verbs) offer(verb.name, verb.summary);
  } else {
    for (const Option& flag : at.scope->options) {
      if (!flag.is_positional() && !flag.is_hidden) offer(flag.name, flag.help);
    }
  }
  return lines;
}

std::string completion_script(std::string_view shell, std::string_view command) {
  return fmt::format(fmt::runtime(shell == "bash" ? bash_script : shell == "zsh" ? zsh_script : fish_script), command);
}

}  // namespace neap::cli
