#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/name.h"

namespace neap::provider {

using ObjectVersion = Name<struct ObjectVersionTag>;

struct Object {
  std::string content;
  ObjectVersion version;
};

// The cluster's store. One that does not exist reads as empty.
class ObjectStore {
 public:
  virtual ~ObjectStore() = default;

  virtual Result<std::optional<Object>> get(const std::string& key) = 0;
  virtual Result<> put(const std::string& key, std::string_view content) = 0;
  // Writes only over the version `expected`, or with an empty one only where there is nothing. None if it lost.
  virtual Result<std::optional<ObjectVersion>> put_if(const std::string& key, std::string_view content,
                                                      const ObjectVersion& expected) = 0;
  // The whole keys below `folder`, sorted.
  virtual Result<std::vector<std::string>> list(const std::string& folder) = 0;
  virtual Result<> remove(const std::string& key) = 0;

  // Where the operator's other tools find it: "s3://bucket/key". Empty if nowhere.
  virtual std::string url_of(const std::string& /*key*/) const { return {}; }
  // Writes to a bucket of the user's instead, and gives the object's URL.
  virtual Result<std::string> put_outside(const std::string& bucket, const std::string& /*key*/,
                                          std::string_view /*content*/) {
    return fail("no_buckets", fmt::format("this cluster's provider cannot write to the bucket {}", bucket),
                "write to a file instead");
  }
};

}  // namespace neap::provider
