#include "provider/aws/client/credentials.h"

#include <algorithm>

#include "provider/aws/client/flat_json.h"
#include "provider/aws/client/lookup.h"
#include "provider/cloud/dates.h"

namespace neap::provider::aws::client {
namespace {

constexpr Duration refresh_lead = 15min;
constexpr Duration pause_after_failure = 30s;

// Short-lived credentials serve for half of their time, or every call would fetch new ones.
Time next_refresh(const Credentials& credentials, Time time) {
  if (!credentials.expiry) return Time::max();
  return *credentials.expiry - std::min(refresh_lead, (*credentials.expiry - time) / 2);
}

}  // namespace

Result<Credentials> parse_credentials(std::string_view json, std::string_view source) {
  const auto members = flat_members(json);
  const auto flawed = [&](std::string_view flaw) {
    return fail("no_credentials", fmt::format("{} gave {}", source, flaw),
                "have it give JSON with Version 1, AccessKeyId, SecretAccessKey and, if they expire, SessionToken and "
                "Expiration");
  };
  const std::string expiration = value_in(members, "Expiration");
  Credentials credentials{.access_key = value_in(members, "AccessKeyId"),
                          .secret_key = value_in(members, "SecretAccessKey"),
                          .session_token = value_in(members, members.contains("Token") ? "Token" : "SessionToken"),
                          .expiry = parse_timestamp(expiration)};
  if (credentials.access_key.empty() || credentials.secret_key.empty()) return flawed("no keys");
  if (members.contains("Version") && members.at("Version") != "1") return flawed("a Version other than 1");
  if (!expiration.empty() && !credentials.expiry) return flawed("an Expiration that is not an ISO 8601 time");
  return credentials;
}

Result<Credentials> CredentialCache::get(Time time) {
  const std::lock_guard lock(mutex_);
  if (kept_ && time < refresh_at_) return *kept_;
  auto fetched = fetch_();
  if (fetched) {
    kept_ = *fetched;
    refresh_at_ = next_refresh(*kept_, time);
  } else if (kept_ && time < kept_->expiry) {
    refresh_at_ = std::min(time + pause_after_failure, *kept_->expiry);
    return *kept_;
  }
  return fetched;
}

void CredentialCache::discard(const Credentials& refused) {
  const std::lock_guard lock(mutex_);
  if (kept_ == refused) kept_.reset();
}

}  // namespace neap::provider::aws::client
