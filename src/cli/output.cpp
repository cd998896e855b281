#include "cli/output.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "formats/yaml/encoding.h"

namespace neap::cli {
namespace {

constexpr int longest_quoted_line = 200;

// Text from a file or a script must not steer the terminal.
std::string printable(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(safe, [](unsigned char c) { return (c < ' ' && c != '\n' && c != '\t') || c == 0x7f; }, '?');
  return safe;
}

std::string excerpt(const Place& place, std::string_view line) {
  if (line.empty() || place.column < 1) return {};
  // Of a long line, such as a whole file of JSON, only what surrounds the place.
  const int first = line.size() > longest_quoted_line ? place.column - longest_quoted_line / 4 : 0;
  std::string shown = first > 1 ? "..." : "";
  std::string indent(shown.size(), ' ');
  int column = 0;
  for (const char c : line) {
    const bool starts_a_character = (c & 0xC0) != 0x80;
    if (starts_a_character) ++column;
    if (column < first) continue;
    if (starts_a_character && shown.size() >= longest_quoted_line) {
      shown += "...";
      break;
    }
    shown += c;
    if (starts_a_character && column < place.column) indent += c == '\t' ? '\t' : ' ';
  }
  return shown.contains('\0') ? "" : fmt::format("{:5} | {}\n      | {}^\n", place.line, shown, indent);
}

}  // namespace

std::string to_text(const Finding& finding, std::string_view source_line) {
  std::string text;
  if (finding.place) text = fmt::format("{}:{}:{}: ", finding.place->path, finding.place->line, finding.place->column);
  text += fmt::format("{}: {}{}{}\n", name_of(finding.severity), finding.nodes, finding.nodes.empty() ? "" : ": ",
                      fmt::join(split(finding.message, '\n'), "\n    "));
  // A real file has dozens of these, and none asks for anything.
  if (finding.code == "not_rehearsed") return printable(text);
  if (finding.place) text += excerpt(*finding.place, source_line);
  if (!finding.fix.empty()) text += fmt::format("  fix: {}\n", finding.fix);
  return printable(text);
}

void print_findings(std::span<const Finding> findings) {
  std::string path;
  std::string content;
  std::vector<std::string_view> lines;
  std::string text;
  for (const auto& finding : findings) {
    std::string_view line;
    if (finding.place) {
      std::error_code unknown;
      if (std::exchange(path, finding.place->path) != finding.place->path) {
        content = is_regular_file(Path(path), unknown) ? formats::yaml::to_utf8(read_file(path).value_or("")) : "";
        lines = split(content, '\n');
      }
      if (finding.place->line >= 1 && finding.place->line <= std::ssize(lines)) line = lines[finding.place->line - 1];
      if (line.ends_with('\r')) line.remove_suffix(1);
    }
    text += to_text(finding, line);
  }
  std::ignore = write_all(STDERR_FILENO, text, "the findings");
}

bool print(const Outcome& outcome, bool json) {
  if (json) return write_all(STDOUT_FILENO, to_json(outcome), "the result").has_value();
  // Last comes what matters most: a summary after notes, but problems after a table.
  const bool findings_first = outcome.ok && !std::holds_alternative<ClusterView>(outcome.view);
  if (findings_first) print_findings(outcome.findings);
  const bool written = write_all(STDOUT_FILENO, to_text(outcome), "the result").has_value();
  if (!findings_first) print_findings(outcome.findings);
  return written;
}

}  // namespace neap::cli
