#pragma once

#include "base/files.h"
#include "provider/object_store.h"

namespace neap::provider::local {

// One file for each key. Writing fails once the directory is gone, as it does in a deleted bucket.
class DirectoryStore final : public ObjectStore {
 public:
  explicit DirectoryStore(Path directory) : directory_(std::move(directory)) {}

  Result<std::optional<Object>> get(const std::string& key) override;
  Result<> put(const std::string& key, std::string_view content) override;
  Result<std::optional<ObjectVersion>> put_if(const std::string& key, std::string_view content,
                                              const ObjectVersion& expected) override;
  Result<std::vector<std::string>> list(const std::string& folder) override;
  Result<> remove(const std::string& key) override;
  std::string url_of(const std::string& key) const override { return fmt::format("file://{}", directory_ / key); }

 private:
  Path directory_;
};

}  // namespace neap::provider::local
