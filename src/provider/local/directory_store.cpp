#include "provider/local/directory_store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "base/digest.h"

namespace neap::provider::local {
namespace {

// On the head, the path in the system's own complaint would point at the wrong machine.
Result<> explained(Result<> written, const std::string& key) {
  for (const int number : {ENOSPC, EDQUOT}) {
    const std::string words = std::generic_category().message(number);
    if (written || !written.error().cause.ends_with(words)) continue;
    return fail("disk_full",
                fmt::format("cannot write {} to the cluster's store, as its disk is full ({})", key, words),
                "free some space on the disk that holds NEAP_HOME");
  }
  return written;
}

}  // namespace

Result<std::optional<Object>> DirectoryStore::get(const std::string& key) {
  auto content = NEAP_TRY(read_file_if_present(directory_ / key));
  if (!content) return std::nullopt;
  ObjectVersion version(sha256_hex(*content));
  return Object{.content = *std::move(content), .version = std::move(version)};
}

Result<> DirectoryStore::put(const std::string& key, std::string_view content) {
  const Fd directory = NEAP_TRY(open_file(directory_, O_PATH | O_DIRECTORY));
  NEAP_TRY(explained(make_directory((directory_ / key).parent_path()), key));
  return explained(write_atomically(directory_ / key, content), key);
}

Result<std::optional<ObjectVersion>> DirectoryStore::put_if(const std::string& key, std::string_view content,
                                                            const ObjectVersion& expected) {
  const Fd lock = NEAP_TRY(open_file(directory_, O_RDONLY | O_DIRECTORY));
  if (!wait_until([&] { return flock(lock.get(), LOCK_EX | LOCK_NB) == 0; }, Deadline(30s))) {
    return system_failure(fmt::format("lock {}", directory_));
  }
  const auto present = NEAP_TRY(get(key));
  if ((present ? present->version : ObjectVersion()) != expected) return std::nullopt;
  NEAP_TRY(put(key, content));
  return ObjectVersion(sha256_hex(content));
}

Result<std::vector<std::string>> DirectoryStore::list(const std::string& folder) {
  std::vector<std::string> keys;
  for (const auto& name : NEAP_TRY(list_directory(directory_ / folder))) {
    const std::string key = Path(folder) / name;
    std::error_code gone;
    if (is_directory(directory_ / key, gone)) {
      for (auto& below : NEAP_TRY(list(key))) keys.push_back(std::move(below));
    } else if (!name.starts_with('.')) {
      keys.push_back(key);
    }
  }
  std::ranges::sort(keys);
  return keys;
}

Result<> DirectoryStore::remove(const std::string& key) { return remove_tree(directory_ / key); }

}  // namespace neap::provider::local
