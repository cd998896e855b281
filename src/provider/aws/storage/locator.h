#pragma once

// Where nodes find storage that did not exist when their configuration was written. It is kept in the cluster's store.

#include <string>
#include <vector>

#include "base/error.h"

namespace neap::provider::aws {

inline constexpr auto locator_folder = "storage";

struct AttachedVolume {
  std::string id;
  std::string device;
  bool operator==(const AttachedVolume&) const = default;
};

struct Locator {
  std::string server;  // a file system's host name, or the id of the instance that has the volumes
  std::string remote;
  std::string version;
  bool is_linked = false;  // to S3, so it has files from the start
  std::vector<AttachedVolume> volumes;
  bool operator==(const Locator&) const = default;
};

std::string locator_key(std::string_view storage);
std::string encode_locator(const Locator& locator);
Result<Locator> decode_locator(std::string_view text);

}  // namespace neap::provider::aws
