#include "provider/cloud/guest/mount_table.h"

#include "base/text.h"

namespace neap::provider {

std::optional<std::string> type_mounted_at(std::string_view table, const Path& path) {
  std::optional<std::string> type;
  for (const auto line : lines_of(table)) {
    if (const auto words = words_of(line); words.size() > 2 && words[1] == path.native()) type = words[2];
  }
  return type;
}

Result<std::optional<std::string>> type_mounted_at(const Path& path) {
  return type_mounted_at(NEAP_TRY(read_file("/proc/self/mounts")), path);
}

}  // namespace neap::provider
