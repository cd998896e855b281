#include "formats/yaml/syntax_error.h"

#include "base/text.h"
#include "formats/yaml/encoding.h"

namespace neap::formats::yaml {
namespace {

// An unclosed quote or bracket is noticed far from where it opens.
enum class Blame { problem, context };

struct Explanation {
  std::string_view context;  // a part of libyaml's words, as is `problem`
  std::string_view problem;
  Blame blame;
  std::string_view cause;
  std::string_view fix;
};

constexpr Explanation explanations[] = {
    {"quoted scalar", "found unexpected", Blame::context, "this quote is never closed", "add the closing quote"},
    {"quoted scalar", "", Blame::problem, "this backslash starts no escape that YAML knows",
     "double the backslash, or put the text in single quotes"},
    {"flow sequence", "", Blame::context, "this [ is never closed, or a comma is missing inside it",
     "separate the items with commas and end the list with ]"},
    {"flow mapping", "", Blame::context, "this { is never closed, or a comma is missing inside it",
     "separate the entries with commas and end them with }"},
    {"flow node", "", Blame::problem, "a value is missing inside [ ] or { }",
     "add the value or the closing bracket, or remove the extra comma"},
    {"simple key", "", Blame::context, "this line is not of the form 'Key: value'",
     "put a colon and a space after the key"},
    {"", "mapping values are not allowed", Blame::problem, "a key cannot start before this colon",
     "line the key up with its neighbours and check that the line above has its colon; quote a value that holds ': '"},
    {"", "sequence entries are not allowed", Blame::problem, "a list cannot start here",
     "put each '- ' item on a line of its own, or quote the value"},
    {"block mapping", "", Blame::problem, "this does not line up with the keys above it",
     "indent it like the other keys of its section, and check the quotes before it"},
    {"block collection", "", Blame::problem, "this does not line up with the list above it",
     "start an item with '- ' under the other dashes, or line the key up with the other keys of its item"},
    {"", "cannot start any token", Blame::problem, "a bare value cannot start with this character",
     "put the value in quotes"},
    {"scanning an a", "", Blame::context, "a bare * or & starts the name of an anchor, and no such name follows",
     "put the value in quotes"},
    {"", "<document start>", Blame::problem, "this stands outside the settings above it",
     "indent all top-level keys alike, and remove any text after the last setting"},
};

bool stumbled_on_tab(const Complaint& complaint, std::string_view text) {
  if (complaint.problem.contains("tab character")) return true;
  if (!complaint.problem.contains("cannot start any token")) return false;
  const auto lines = split(text, '\n');
  const auto [line, column] = std::pair(complaint.problem_position.line, complaint.problem_position.column);
  return std::cmp_less_equal(line, lines.size()) && lines[line - 1].substr(0, column).ends_with('\t');
}

// A stray quote swallows text up to the next one, so the parser fails lines later.
std::optional<Position> unpaired_quote_before(Position limit, std::string_view text) {
  int number = 0;
  for (const auto line : split(text, '\n')) {
    if (++number >= limit.line) break;
    const auto start = line.find_first_of("\"'#");
    if (start == std::string_view::npos || line[start] == '#') continue;
    const auto before = trim(line.substr(0, start));
    if (!before.ends_with(':') && !before.ends_with('-')) continue;
    const auto from = static_cast<std::size_t>(line.data() - text.data()) + start + 1;
    const auto end = text.find(line[start], from);
    if (end == std::string_view::npos) continue;
    const auto spanned = split(text.substr(from, end - from), '\n').size() - 1;
    if (spanned > 0 && std::cmp_equal(limit.line - number, spanned))
      return Position{number, static_cast<int>(start) + 1};
  }
  return std::nullopt;
}

}  // namespace

SyntaxError explain(const Complaint& complaint, std::string_view text) {
  if (stumbled_on_tab(complaint, text)) {
    return {complaint.problem_position,
            {"yaml_tab", "this line is indented with a tab, which YAML does not allow", "replace the tab with spaces"}};
  }
  if (complaint.context.contains("block")) {
    if (const auto quote = unpaired_quote_before(complaint.problem_position, text)) {
      const auto cause = fmt::format("this quote is not closed until line {}", complaint.problem_position.line);
      return {*quote, {"yaml_syntax", cause, "add the closing quote"}};
    }
  }
  for (const auto& known : explanations) {
    if (!complaint.context.contains(known.context) || !complaint.problem.contains(known.problem)) continue;
    return {known.blame == Blame::context ? complaint.context_position : complaint.problem_position,
            {"yaml_syntax", std::string(known.cause), std::string(known.fix)}};
  }
  return {complaint.problem_position,
          {"yaml_syntax", fmt::format("this is not valid YAML: {}", complaint.problem),
           "check the indentation here, and quote any value that holds punctuation"}};
}

void report_pasted_marks(std::string_view bytes, Report& report) {
  constexpr std::string_view no_break_space = "\xc2\xa0";
  const std::string text = to_utf8(bytes);
  if (text.starts_with("```"))
    report.error({}, {"yaml_syntax", "the file starts with Markdown's code fence", "remove the lines of backquotes"});
  int number = 0;
  for (const auto line : split(text, '\n')) {
    ++number;
    const auto at = line.find(no_break_space);
    const auto before = line.substr(0, at);
    if (at == std::string_view::npos || before.contains('#')) continue;
    if (before.find_first_not_of(" -") != std::string_view::npos && !before.ends_with(':')) continue;
    report.error(
        {number, position_of_byte(line, at).column},
        {"yaml_syntax", "this is a no-break space, which YAML takes for a letter", "replace it with a plain space"});
  }
}

}  // namespace neap::formats::yaml
