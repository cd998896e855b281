#include "cli/syntax/man_page.h"

#include <algorithm>

#include "base/text.h"

namespace neap::cli {
namespace {

constexpr auto closing_sections = R"(.SH ENVIRONMENT
.TP
.B NEAP_HOME
Holds local clusters, the region or project of those in a cloud, and an SSH key for them.
The default is $XDG_STATE_HOME/neap, else \(ti/.local/state/neap.
.TP
.B NEAP_PROVIDER
If it is
.BR local ,
pcluster and gcluster work on this machine instead of their clouds.
.TP
.B NEAP_MAP
For pcluster and gcluster: values of
.BR \-\-map ,
with spaces between.
.TP
.B NEAP_ALLOW_UNSUPPORTED, NEAP_SKIP_CANARIES, NEAP_SKIP_SCRIPTS
For pcluster and gcluster: if one is 1, it stands for the flag of
.B neap up
with that name.
.SH EXIT STATUS
0 is fine, 1 is a failure or a finding of an error, and 2 is wrong usage.
exec and ssh give their command's.
pcluster and gcluster give what those tools do.
.SH FILES
The manual is in share/doc/neap and the examples are in share/neap/examples, beside the bin that holds neap.
.SH SEE ALSO
.BR sbatch (1),
.BR sinfo (1),
.BR slurm.conf (5))";

// For a whole line: a dot at its start would be a request.
std::string troff(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    switch (c) {
      case '\\': escaped += "\\e"; break;
      case '-': escaped += "\\-"; break;
      case '\'': escaped += "\\(aq"; break;
      case '"': escaped += "\\(dq"; break;
      case '~': escaped += "\\(ti"; break;
      case '|': escaped += "|\\:"; break;
      default: escaped += c;
    }
  }
  return escaped;
}

std::string option_entry(const Option& option) {
  return fmt::format(".TP\n.B {}\n{}\n", troff(option.spelling()), troff(option.help));
}

std::string examples_entry(const Syntax& syntax) {
  if (syntax.examples.empty()) return {};
  std::string text = ".PP\n.EX\n";
  for (const auto line : lines_of(syntax.examples)) text += troff(trim(line)) + "\n";
  return text + ".EE\n";
}

// The flags that all its verbs have are told once. A verb with verbs of its own is another command.
std::vector<Option> shared_options(const Syntax& command) {
  std::vector<const Syntax*> plain;
  for (const Syntax& verb : command.verbs) {
    if (verb.verbs.empty()) plain.push_back(&verb);
  }
  std::vector<Option> shared = plain.empty() ? std::vector<Option>{} : plain[0]->options;
  std::erase_if(shared, [&](const Option& option) {
    return std::ranges::any_of(plain, [&](const Syntax* verb) {
      const Option* same = verb->option(option.name);
      return same == nullptr || same->help != option.help;
    });
  });
  return shared;
}

std::string verb_entries(const Syntax& command, const std::string& path) {
  const auto shared = shared_options(command);
  std::string text = shared.empty() ? "" : ".PP\nEvery verb takes:\n";
  for (const Option& option : shared) text += option_entry(option);
  std::string commands;
  for (const Syntax& verb : command.verbs) {
    const std::string typed = path + " " + verb.name;
    if (!verb.verbs.empty()) {
      std::string heading = typed;
      std::ranges::transform(heading, heading.begin(), [](unsigned char c) { return std::toupper(c); });
      commands += fmt::format(".SH {}\n{}\n{}{}", heading, troff(verb.summary), examples_entry(verb),
                              verb_entries(verb, typed));
      continue;
    }
    text += fmt::format(".SS {}\n{}\n", troff(usage_of(verb, typed)), troff(verb.summary));
    for (const Option& option : verb.options) {
      if (!option.is_hidden && std::ranges::count(shared, option.name, &Option::name) == 0)
        text += option_entry(option);
    }
    text += examples_entry(verb);
  }
  return text + commands;
}

}  // namespace

std::string man_page_of(const Syntax& command, std::string_view version) {
  return fmt::format(
      ".TH NEAP 1 \"\" \"neap {}\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\nneap \\- elastic Slurm clusters from one "
      "YAML "
      "file\n.SH SYNOPSIS\n.B {}\n.SH DESCRIPTION\n{}\n{}.SH VERBS\n{}{}",
      version, troff(usage_of(command, command.name)), troff(command.summary), examples_entry(command),
      verb_entries(command, command.name), closing_sections);
}

}  // namespace neap::cli
