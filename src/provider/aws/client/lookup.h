#pragma once

#include <map>
#include <string>

namespace neap::provider::aws::client {

// Empty if there is none. AWS treats the two alike in settings, headers and replies.
inline std::string value_in(const std::map<std::string, std::string>& map, const std::string& name) {
  const auto found = map.find(name);
  return found == map.end() ? std::string() : found->second;
}

}  // namespace neap::provider::aws::client
