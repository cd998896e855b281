#pragma once

#include <array>
#include <string_view>

namespace neap {

enum class Architecture { x86_64, arm64 };

inline constexpr std::array all_architectures{Architecture::x86_64, Architecture::arm64};

#ifdef __aarch64__
inline constexpr Architecture own_architecture = Architecture::arm64;
#else
inline constexpr Architecture own_architecture = Architecture::x86_64;
#endif

// As EC2 spells it.
constexpr std::string_view name_of(Architecture architecture) {
  return architecture == Architecture::arm64 ? "arm64" : "x86_64";
}

}  // namespace neap
