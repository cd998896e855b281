#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "base/clock.h"
#include "base/error.h"

namespace neap::provider::aws::client {

struct Credentials {
  std::string access_key;
  std::string secret_key;
  std::string session_token;
  std::optional<Time> expiry;
  bool operator==(const Credentials&) const = default;
};

// What credential_process, the container endpoint and the metadata service give. The error names `source`.
Result<Credentials> parse_credentials(std::string_view json, std::string_view source);

// Keeps credentials, and fetches the next ones well before they expire. For any number of threads.
class CredentialCache {
 public:
  using Fetch = std::function<Result<Credentials>()>;
  explicit CredentialCache(Fetch fetch) : fetch_(std::move(fetch)) {}

  // If a refresh fails, the old ones serve for as long as they last.
  Result<Credentials> get(Time time);
  // AWS has called them expired.
  void discard(const Credentials& refused);

 private:
  Fetch fetch_;
  std::mutex mutex_;
  std::optional<Credentials> kept_;
  Time refresh_at_;
};

}  // namespace neap::provider::aws::client
