#include "provider/gcp/client/refusal.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace neap::provider::gcp {
namespace {

struct Meaning {
  std::string_view code;
  std::string_view reasons;
  std::string_view fix;
};

// The more telling first, since a reply can give several reasons.
constexpr auto meanings = std::to_array<Meaning>({
    {"throttled",
     "rateLimitExceeded userRateLimitExceeded RATE_LIMIT_EXCEEDED RESOURCE_OPERATION_RATE_EXCEEDED "
     "CONCURRENT_OPERATIONS_QUOTA_EXCEEDED",
     "wait a minute, then try again"},
    {"api_disabled", "accessNotConfigured SERVICE_DISABLED", "enable it with gcloud services enable"},
    {"quota", "quotaExceeded QUOTA_EXCEEDED", "ask Google for a higher quota, or for less in the blueprint"},
    {"no_capacity",
     "insufficientCapacity ZONE_RESOURCE_POOL_EXHAUSTED ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS "
     "RESOURCE_POOL_EXHAUSTED resourcePoolExhausted",
     "wait, or allow more zones or another machine type"},
    {"in_use", "resourceInUseByAnotherResource RESOURCE_IN_USE_BY_ANOTHER_RESOURCE IP_IN_USE_BY_ANOTHER_RESOURCE",
     "remove what uses it, then try again"},
    {"not_ready", "resourceNotReady RESOURCE_NOT_READY", "wait a minute, then try again"},
    {"stale", "conditionNotMet CONDITION_NOT_MET ABORTED", "try again"},
    {"exists", "alreadyExists duplicate conflict RESOURCE_ALREADY_EXISTS ALREADY_EXISTS", "choose another name"},
    {"not_found", "notFound RESOURCE_NOT_FOUND NOT_FOUND", "check the name and the project"},
    {"denied", "forbidden insufficientPermissions PERMISSION_DENIED PERMISSIONS_ERROR",
     "grant that permission; neap check --online lists those that you lack"},
    {"unauthenticated", "authError UNAUTHENTICATED",
     "renew GOOGLE_OAUTH_ACCESS_TOKEN if you have set it; else run gcloud auth application-default login"},
    {"unknown_outcome", "backendError internalError UNAVAILABLE", "try again"},
    {"no_capacity", "VM_MIN_COUNT_NOT_REACHED", "wait, or allow more zones or another machine type"},
});

std::string_view reason_for_status(int status) {
  switch (status) {
    case 401: return "authError";
    case 403: return "forbidden";
    case 404: return "notFound";
    case 409: return "alreadyExists";
    case 412: return "conditionNotMet";
    case 429: return "rateLimitExceeded";
    default: return status == 408 || status >= 500 ? "backendError" : "";
  }
}

// google.rpc.Code
std::string_view reason_for_number(std::int64_t code) {
  switch (code) {
    case 5: return "NOT_FOUND";
    case 6: return "ALREADY_EXISTS";
    case 7: return "PERMISSION_DENIED";
    case 8: return "QUOTA_EXCEEDED";
    default: return "";
  }
}

Error refusal(const std::vector<std::string>& reasons, std::string_view fallback, std::string_view action,
              std::string_view message) {
  const std::string cause = fmt::format("Google refused to {}: {}", action, trim(message));
  for (const auto& candidates : {reasons, std::vector{std::string(fallback)}}) {
    for (const auto& [code, names, fix] : meanings) {
      if (const auto known = words_of(names); std::ranges::find_first_of(candidates, known) != candidates.end())
        return {std::string(code), cause, std::string(fix)};
    }
  }
  return {"refused", cause, "mend what Google reports"};
}

}  // namespace

Error refusal_in_reply(int status, const Value& reply, std::string_view action) {
  const Value& error = reply["error"];
  std::vector<std::string> reasons;
  for (const auto* list : {"errors", "details"}) {
    for (const Value& each : error[list].items()) reasons.push_back(each["reason"].text());
  }
  // Other statuses say no more than the HTTP status does, and "UNAVAILABLE" may be a stock-out.
  if (error["status"].text() == "ABORTED") reasons.emplace_back("ABORTED");
  const std::string& message = error["message"].text();
  return refusal(reasons, reason_for_status(status), action,
                 message.empty() ? fmt::format("status {}", status) : message);
}

bool is_done(const Value& operation) { return operation["status"].text() == "DONE" || operation["done"].is_true(); }

std::optional<Error> refusal_in_operation(const Value& operation, std::string_view action) {
  const Value& error = operation["error"];
  if (!error.exists()) return std::nullopt;
  std::vector<std::string> reasons;
  std::string message = error["message"].text();
  for (const Value& each : error["errors"].items()) {
    reasons.push_back(each["code"].text());
    message += fmt::format(" {}: {}", reasons.back(), each["message"].text());
  }
  Error meaning = refusal(reasons, reason_for_number(error["code"].number()), action, message);
  // It has ended, so its outcome is known.
  if (meaning.code == "unknown_outcome") meaning.code = "refused";
  return meaning;
}

bool will_pass(const Error& error) {
  return error.code == "throttled" || error.code == "unknown_outcome" || error.code == "unreachable";
}

}  // namespace neap::provider::gcp
