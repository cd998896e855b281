#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/error.h"

namespace neap {

enum class Severity { error, warning, note };

// A place in a file. Lines and columns count from 1.
struct Place {
  std::string path;
  int line = 0;
  int column = 0;
  auto operator<=>(const Place&) const = default;
};

// Anything that neap has to tell the user about a file or a cluster.
struct Finding {
  std::string code;
  Severity severity = Severity::error;
  std::string message;
  std::string fix;
  std::optional<Place> place;
  std::string nodes;  // a hostlist
  int count = 0;      // of `nodes`
  bool operator==(const Finding&) const = default;
};

std::string_view name_of(Severity severity);
Finding to_finding(Error error);
bool has_errors(std::span<const Finding> findings);

}  // namespace neap
