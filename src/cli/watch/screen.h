#pragma once

#include "cli/watch/frame.h"

namespace neap::cli::watch {

// Standard output for as long as it lives. A terminal is drawn over, and given back as it was, also after a signal.
// Anything else gets each frame that differs from the last.
class Screen {
 public:
  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  // Keeps the scene up for that long, also through a resize. False once the user has quit, or nobody reads.
  bool show(const Scene& scene, Duration duration);

 private:
  Canvas canvas() const;
  bool put(const Scene& scene, Canvas canvas);

  bool is_terminal_;
  bool hears_keys_ = false;
  std::vector<std::string> shown_;
};

}  // namespace neap::cli::watch
