#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <expected>
#include <string>
#include <string_view>
#include <utility>

namespace neap {

// What went wrong and what to do about it, in the user's terms. `code` is stable, for scripts.
struct Error {
  std::string code;
  std::string cause;
  std::string fix;
  bool operator==(const Error&) const = default;
};

template <class T = void>
using Result = std::expected<T, Error>;
using Failure = std::unexpected<Error>;

Failure fail(std::string code, std::string cause, std::string fix = {});

// "cannot <action>: <the system's words for errno>".
Failure system_failure(std::string_view action, int number = errno);

// Turns a system call's -1 into a failure.
Result<> checked(long returned, std::string_view action);

}  // namespace neap

// The value of a Result; returns its error from the enclosing function if it has none.
#define NEAP_TRY(...) NEAP_TRY_AS(NEAP_JOIN(tried_, __COUNTER__), __VA_ARGS__)
#define NEAP_JOIN(a, b) NEAP_JOIN_EXPANDED(a, b)
#define NEAP_JOIN_EXPANDED(a, b) a##b
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared here
#define NEAP_TRY_AS(name, ...)                                  \
  ({                                                            \
    auto name = (__VA_ARGS__);                                  \
    if (!name) return ::neap::Failure(std::move(name).error()); \
    *std::move(name);                                           \
  })
// NOLINTEND(bugprone-macro-parentheses)
