#include "formats/yaml/syntax_error.h"

#include "base/text.h"
#include "formats/spelling.h"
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

// A line that starts with a key, perhaps after a list's dash.
struct KeyLine {
  int number = 0;
  int indent = 0;  // of the key
  std::string key;
  bool has_value = false;

  Position position() const { return {number, indent + 1}; }
};

// The line `last` and the two before it, last first, for as long as they have keys. Comments do not count.
std::vector<KeyLine> key_lines_up_to(int last, std::string_view text) {
  const auto lines = split(text, '\n');
  std::vector<KeyLine> found;
  for (int number = last; number > 0 && std::cmp_less_equal(number, lines.size()) && found.size() < 3; --number) {
    const auto line = lines[number - 1];
    const auto words = words_of(line.substr(std::min(line.find_first_not_of(" -"), line.size())));
    if (words.empty() || words[0].starts_with('#')) continue;
    const auto key = words[0].substr(0, words[0].size() - 1);
    if (!words[0].ends_with(':') || !is_word(key, "_-.")) break;
    found.push_back({number, static_cast<int>(key.data() - line.data()), excerpt(key),
                     words.size() > 1 && !words[1].starts_with('#')});
  }
  return found;
}

SyntaxError misaligned(const KeyLine& line, const KeyLine& neighbour, std::string_view otherwise = "") {
  const int shift = neighbour.indent - line.indent;
  return {
      line.position(),
      {"yaml_syntax", fmt::format("{} does not line up with {} on line {}", line.key, neighbour.key, neighbour.number),
       fmt::format("{} {} before it{}", shift > 0 ? "add" : "remove", counted(std::abs(shift), "space"), otherwise)}};
}

std::optional<SyntaxError> wrong_indent(const Complaint& complaint, std::string_view text) {
  const Position at = complaint.problem_position;
  const auto lines = key_lines_up_to(at.line, text);
  if (lines.size() < 2 || lines[0].number != at.line) return std::nullopt;
  const KeyLine& here = lines[0];
  const KeyLine& above = lines[1];
  const bool is_at_key = at == here.position();
  if (is_at_key && complaint.context.contains("a block") && here.indent != above.indent && above.has_value)
    return misaligned(here, above, ", or line it up with the keys of an outer section");
  const bool is_at_colon = at.column == here.position().column + std::ssize(here.key);
  if (!is_at_colon || !complaint.problem.contains("mapping values") || !above.has_value || here.indent <= above.indent)
    return std::nullopt;
  // YAML took this line for more of the value above. The line before them tells which of the two has slipped.
  const bool above_slipped =
      lines.size() > 2 && (lines[2].has_value ? lines[2].indent == here.indent : lines[2].indent >= above.indent);
  return above_slipped ? misaligned(above, here) : misaligned(here, above);
}

std::vector<SyntaxError> pasted_marks(std::string_view text) {
  constexpr std::string_view no_break_space = "\xc2\xa0";
  std::vector<SyntaxError> marks;
  if (text.starts_with("```"))
    marks.push_back(
        {{}, {"yaml_syntax", "the file starts with Markdown's code fence", "remove the lines of backquotes"}});
  const bool is_json = trim(text).starts_with('{') || trim(text).starts_with("//");
  int number = 0;
  for (const auto line : split(text, '\n')) {
    ++number;
    if (std::ssize(marks) > most_problems) break;
    if (is_json && trim(line).starts_with("//")) {
      marks.push_back({{number, static_cast<int>(line.find('/')) + 1},
                       {"yaml_syntax", "// starts no comment in JSON or YAML", "remove the line, or start it with #"}});
    }
    const auto at = line.find(no_break_space);
    const auto before = line.substr(0, at);
    if (at == std::string_view::npos || before.contains('#')) continue;
    if (before.find_first_not_of(" -") != std::string_view::npos && !before.ends_with(':')) continue;
    marks.push_back(
        {{number, position_of_byte(line, at).column},
         {"yaml_syntax", "this is a no-break space, which YAML takes for a letter", "replace it with a plain space"}});
  }
  return marks;
}

}  // namespace

SyntaxError explain(const Complaint& complaint, std::string_view text) {
  if (auto marks = pasted_marks(text); !marks.empty() && marks[0].position.line <= complaint.problem_position.line)
    return std::move(marks[0]);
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
  if (auto error = wrong_indent(complaint, text)) return *std::move(error);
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
  for (auto& [position, error] : pasted_marks(to_utf8(bytes))) report.error(position, std::move(error));
}

}  // namespace neap::formats::yaml
