#pragma once

// Slurm's notation for sets of names: "cpu-[1-3,7],gpu-1".

#include <span>
#include <string>
#include <vector>

#include "base/error.h"

namespace neap {

inline constexpr std::size_t hostlist_limit = 1'000'000;

Result<std::vector<std::string>> expand_hostlist(std::string_view hostlist);
// Sorted, and without repeats.
std::string compress_hostlist(std::span<const std::string> names);

// The same for anything with text().
template <class Names>
std::string hostlist_of(const Names& names) {
  std::vector<std::string> texts;
  texts.reserve(names.size());
  for (const auto& name : names) texts.push_back(name.text());
  return compress_hostlist(texts);
}

}  // namespace neap
