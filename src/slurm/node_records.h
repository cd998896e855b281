#pragma once

// Reads what `scontrol show nodes` prints, in either layout, live or as someone has saved it.

#include <functional>
#include <string>
#include <string_view>

namespace neap::slurm {

struct NodeRecord {
  std::string name;
  std::string state;
  std::string partitions;  // between commas
  std::string reason;      // its first line
  std::string reason_time;
  // It follows a Comment or an Extra, which scontrol prints raw, so it could be part of that text.
  bool doubtful = false;
};

// Takes each key before any free text, and drops what only imitates a record.
class NodeRecordReader {
 public:
  explicit NodeRecordReader(std::function<void(NodeRecord&&)> take) : take_(std::move(take)) {}

  void read(std::string_view line);
  void finish();

 private:
  void read_fields(std::string_view text);

  std::function<void(NodeRecord&&)> take_;
  NodeRecord record_;
  std::size_t indent_ = std::string_view::npos;  // of the first record, as a paste may have it
  bool in_free_text_ = false;
  bool after_raw_text_ = false;
  bool has_sizes_ = false;
};

}  // namespace neap::slurm
