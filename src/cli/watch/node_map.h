#pragma once

// A cluster's nodes as rows of marks.

#include <array>

#include "protocol/store_documents.h"

namespace neap::cli::watch {

// A mark that stands for several nodes shows the last of these that any of them has.
enum class Look { off, idle, busy, booting, departing, trouble };
inline constexpr std::array all_looks{Look::busy, Look::idle, Look::booting, Look::departing, Look::trouble, Look::off};

char mark_of(Look look);
std::string_view name_of(Look look);

struct Strip {
  std::string label;
  std::vector<Look> nodes;  // in the order of their names
};

// One for each login pool and nodeset, and for the nodes that an update has left without one.
std::vector<Strip> strips_of(const Spec& spec, const Status& status);

struct NodeMap {
  struct Row {
    std::string label;  // none if it continues the row above
    std::vector<Look> marks;
  };
  std::vector<Row> rows;
  std::size_t nodes_per_mark = 1;
};

// At the finest scale that fits. With more strips than rows, the last row is shared by the quietest.
NodeMap fit_map(std::vector<Strip> strips, std::size_t marks_per_row, std::size_t most_rows);

}  // namespace neap::cli::watch
