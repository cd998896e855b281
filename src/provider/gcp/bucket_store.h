#pragma once

#include <atomic>

#include "provider/gcp/site.h"
#include "provider/object_store.h"

namespace neap::provider::gcp {

class BucketStore final : public ObjectStore {
 public:
  explicit BucketStore(Site site) : site_(std::move(site)), is_verified_(site_.project_number.empty()) {}

  Result<std::optional<Object>> get(const std::string& key) override;
  Result<> put(const std::string& key, std::string_view content) override;
  Result<std::optional<ObjectVersion>> put_if(const std::string& key, std::string_view content,
                                              const ObjectVersion& expected) override;
  Result<std::vector<std::string>> list(const std::string& folder) override;
  Result<> remove(const std::string& key) override;

 private:
  // Anyone may take a free name, so another project's bucket counts as absent. A node's was made before the node.
  Result<> verify();
  Result<Value> upload(const std::string& key, std::string_view content, Query query);

  Site site_;
  std::atomic<bool> is_verified_;
};

// Its metadata, or "not_found"; "name_taken" if another project has it.
Result<Value> describe_bucket(const Site& site, const std::string& name);
// With every version of every object.
Result<> delete_bucket(const Site& site, const std::string& name);

}  // namespace neap::provider::gcp
