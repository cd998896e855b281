#pragma once

// Sends the head's logs, and the boot logs that reach it, to CloudWatch. For one thread.

#include "protocol/store_documents.h"
#include "provider/aws/site.h"

namespace neap::provider::aws {

struct LogOrder {
  bool is_on = false;
  InstanceId head;
  int usable_nodes = 0;
  int nodes_up = 0;
};

// Pure. The start of `text` that one call can take. It ends with a line, unless one line alone is too long.
std::string_view next_log_batch(std::string_view text);

class LogShipper {
 public:
  // `boot_lines` is new; what cannot be sent is kept for the next call, up to a limit.
  Result<> ship(const Site& site, const LogOrder& order, const std::string& boot_lines);

 private:
  static Result<> send(const Site& site, const std::string& stream, std::string_view lines);
  static Result<> send_file(const Site& site, const std::string& stream, const Path& file);

  std::string boot_lines_;
  Deadline next_metrics_{0s};
};

}  // namespace neap::provider::aws
