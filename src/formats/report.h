#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/finding.h"

namespace neap::formats {

// Lines and columns count from 1, columns in characters.
struct Position {
  int line = 1;
  int column = 1;
  auto operator<=>(const Position&) const = default;
};

// Collects the findings about one file.
class Report {
 public:
  explicit Report(std::string path) : path_(std::move(path)) {}

  void error(Position position, Error what) { add(Severity::error, position, std::move(what)); }
  void warning(Position position, Error what) { add(Severity::warning, position, std::move(what)); }
  void note(Position position, Error what) { add(Severity::note, position, std::move(what)); }

  Place place(Position position) const { return {path_, position.line, position.column}; }
  bool has_errors() const { return !refused_.empty(); }
  // An error silences the warnings and notes at its own place, which could only contradict it.
  std::vector<Finding> in_file_order() &&;

 private:
  void add(Severity severity, Position position, Error what);

  std::string path_;
  std::multimap<Position, Finding> findings_;
  std::set<Position> refused_;
};

bool has_control_character(std::string_view text);

// Text from the file, fit for a message: short, on one line and harmless to a terminal.
std::string excerpt(std::string_view text);

}  // namespace neap::formats
