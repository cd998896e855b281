#pragma once

#include <string>
#include <string_view>

namespace neap {

// "us-central1" of "us-central1-a".
inline std::string region_of(std::string_view zone) { return std::string(zone.substr(0, zone.rfind('-'))); }

}  // namespace neap
