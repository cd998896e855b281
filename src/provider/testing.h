#pragma once

// Shared by the unit tests of the layers that use a provider.

#include <map>
#include <mutex>

#include "provider/object_store.h"

namespace neap::provider {

class MemoryStore final : public ObjectStore {
 public:
  Result<std::optional<Object>> get(const std::string& key) override {
    const std::scoped_lock lock(mutex_);
    if (!objects_.contains(key)) return std::nullopt;
    return objects_.at(key);
  }

  Result<> put(const std::string& key, std::string_view content) override {
    const std::scoped_lock lock(mutex_);
    write(key, content);
    return {};
  }

  Result<std::optional<ObjectVersion>> put_if(const std::string& key, std::string_view content,
                                              const ObjectVersion& expected) override {
    const std::scoped_lock lock(mutex_);
    if ((objects_.contains(key) ? objects_.at(key).version : ObjectVersion()) != expected) return std::nullopt;
    return write(key, content);
  }

  Result<std::vector<std::string>> list(const std::string& folder) override {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> keys;
    for (const auto& [key, object] : objects_) {
      if (key.starts_with(folder + "/")) keys.push_back(key);
    }
    return keys;
  }

  Result<> remove(const std::string& key) override {
    const std::scoped_lock lock(mutex_);
    objects_.erase(key);
    return {};
  }

 private:
  ObjectVersion write(const std::string& key, std::string_view content) {
    objects_[key] = {.content = std::string(content), .version = ObjectVersion(std::to_string(++writes_))};
    return objects_.at(key).version;
  }

  std::mutex mutex_;
  std::map<std::string, Object> objects_;
  int writes_ = 0;
};

}  // namespace neap::provider
