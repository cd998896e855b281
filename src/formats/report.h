#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/finding.h"

namespace neap::formats {

// Lines and columns count from 1, columns in characters.
struct Position {
  int line = 1;
  int column = 1;
  int file = 0;  // as Report::add_file gave it
  auto operator<=>(const Position&) const = default;
};

inline constexpr int most_problems = 2000;

// Collects the findings about one cluster file, and about what overrides it.
class Report {
 public:
  explicit Report(const std::string& path) : paths_(std::make_shared<std::vector<std::string>>(1, path)) {}

  int add_file(std::string path);
  // An empty report on the same files.
  Report sibling() const;
  // Those of its findings that are at least this severe.
  void absorb(Report&& other, Severity least);

  void error(Position position, Error what) { add(Severity::error, position, std::move(what)); }
  void warning(Position position, Error what) { add(Severity::warning, position, std::move(what)); }
  void note(Position position, Error what) { add(Severity::note, position, std::move(what)); }

  Place place(Position position) const { return {paths_->at(position.file), position.line, position.column}; }
  bool has_errors() const { return !refused_.empty(); }
  // Further errors are dropped, and no hint is worth the time any more.
  bool is_full() const { return problems_ >= most_problems; }
  // An error silences the warnings and notes at its own place, which could only contradict it.
  std::vector<Finding> in_file_order() &&;

 private:
  void add(Severity severity, Position position, Error what);
  void add(Finding finding);

  std::shared_ptr<std::vector<std::string>> paths_;
  std::multimap<Place, Finding> findings_;
  std::set<std::tuple<Place, Severity, std::string>> said_;  // a value that is used twice is reported once
  std::set<Place> refused_;
  int problems_ = 0;  // errors and warnings
  bool has_dropped_ = false;
};

bool has_control_character(std::string_view text);

// Text from the file, fit for a message: short, on one line and harmless to a terminal.
std::string excerpt(std::string_view text);

}  // namespace neap::formats
