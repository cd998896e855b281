#include "base/log.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"

namespace neap {

void log_line(std::string_view text) {
  // A full disk must not stop a daemon, and there is nowhere left to report it.
  std::ignore = write_all(STDERR_FILENO, fmt::format("{} {}\n", format_time(now()), text), "the log");
}

}  // namespace neap
