#pragma once

#include "provider/aws/site.h"
#include "provider/object_store.h"

namespace neap::provider::aws {

class BucketStore final : public ObjectStore {
 public:
  explicit BucketStore(Site site) : site_(std::move(site)) {}

  Result<std::optional<Object>> get(const std::string& key) override;
  Result<> put(const std::string& key, std::string_view content) override;
  Result<std::optional<ObjectVersion>> put_if(const std::string& key, std::string_view content,
                                              const ObjectVersion& expected) override;
  // With an empty `folder`, every key.
  Result<std::vector<std::string>> list(const std::string& folder) override;
  Result<> remove(const std::string& key) override;
  std::string url_of(const std::string& key) const override;
  Result<std::string> put_outside(const std::string& bucket, const std::string& key, std::string_view content) override;

 private:
  Site site_;
};

}  // namespace neap::provider::aws
