#pragma once

// What every client of a cloud's API needs.

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <vector>

#include "base/clock.h"
#include "base/error.h"

namespace neap::provider {

inline constexpr Duration first_pause = 200ms;
inline constexpr Duration longest_pause = 500ms;

template <class T>
std::vector<std::vector<T>> batches_of(const std::vector<T>& all, std::size_t size) {
  std::vector<std::vector<T>> batches;
  for (std::size_t i = 0; i < all.size(); ++i)
    (i % size == 0 ? batches.emplace_back() : batches.back()).push_back(all[i]);
  return batches;
}

template <class T>
bool failed_with(const Result<T>& result, std::initializer_list<std::string_view> codes) {
  return !result && std::ranges::find(codes, result.error().code) != codes.end();
}

// Repeats a call while `passing` says that its error will pass.
template <class Call>
auto persist(const Call& call, const std::function<bool(const Error&)>& passing, Duration patience = 2min) {
  decltype(call()) result;
  wait_until([&] { return (result = call()) || !passing(result.error()); }, Deadline(patience), longest_pause,
             first_pause);
  return result;
}

// Asks `done` until it says yes or fails.
Result<> await(std::string_view what, Duration patience, const std::function<Result<bool>()>& done,
               Duration slowest = longest_pause);

// The "in_use" of a resource that the cluster's own nodes hold.
Failure held_by_nodes(std::string_view resource, std::string_view holder);

}  // namespace neap::provider
