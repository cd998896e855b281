#include "cli/output.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"

namespace neap::cli {
namespace {

constexpr std::size_t longest_quoted_line = 200;

// Text from a file or a script must not steer the terminal.
std::string printable(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(safe, [](unsigned char c) { return (c < ' ' && c != '\n' && c != '\t') || c == 0x7f; }, '?');
  return safe;
}

std::string excerpt(const Place& place, std::string_view line) {
  if (line.empty() || line.size() > longest_quoted_line || line.contains('\0') || place.column < 1) return {};
  std::string indent;
  for (std::size_t i = 0; i < line.size() && std::ssize(indent) + 1 < place.column; ++i) {
    const bool continues_a_character = (static_cast<unsigned char>(line[i]) & 0xC0) == 0x80;
    if (!continues_a_character) indent += line[i] == '\t' ? '\t' : ' ';
  }
  return fmt::format("{:5} | {}\n      | {}^\n", place.line, line, indent);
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
        content = is_regular_file(Path(path), unknown) ? read_file(path).value_or("") : "";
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
