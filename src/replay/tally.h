#pragma once

#include <vector>

#include "base/finding.h"

namespace neap::replay {

// Something that may be true of thousands of a trace's lines.
struct Remark {
  std::string_view code;
  Severity severity = Severity::note;
  std::string_view noun;  // what is counted
  std::string_view what;  // "left out, as ..."
  std::string_view fix;
};

// Makes one finding of each remark, with a count and the first line.
class Tally {
 public:
  explicit Tally(std::string path) : path_(std::move(path)) {}
  // `remark` must outlive the tally. Only the first `example` is kept.
  void add(const Remark& remark, int line, std::string_view example = {});
  std::vector<Finding> findings() const;

 private:
  struct Count {
    const Remark* remark = nullptr;
    int line = 0;
    std::string example;
    std::size_t count = 0;
  };

  std::string path_;
  std::vector<Count> counts_;
};

}  // namespace neap::replay
