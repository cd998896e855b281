#include "provider/aws/client/refusal.h"

#include <algorithm>

#include "base/text.h"
#include "provider/aws/client/flat_json.h"
#include "provider/aws/client/lookup.h"

namespace neap::provider::aws::client {
namespace {

constexpr std::size_t longest_message = 1000;

bool is_among(std::string_view code, std::initializer_list<std::string_view> codes) {
  return std::ranges::find(codes, code) != codes.end();
}

std::string code_for_status(int status) {
  switch (status) {
    case 301: return "MovedPermanently";
    case 304: return "NotModified";
    case 400: return "BadRequest";
    case 403: return "Forbidden";
    case 404: return "NotFound";
    case 408: return "RequestTimeout";
    case 409: return "Conflict";
    case 412: return "PreconditionFailed";
    case 429: return "TooManyRequests";
    case 500: return "InternalError";
    case 503: return "ServiceUnavailable";
    default: return fmt::format("Http{}", status);
  }
}

// After a bad signature AWS goes on to quote the request, with its session token.
std::string fit_to_show(std::string_view message) {
  for (const std::string_view end : {"The Canonical String", "Encoded authorization failure message"}) {
    message = message.substr(0, message.find(end));
  }
  std::string line;
  for (const auto word : words_of(message.substr(0, longest_message)))
    line.append(line.empty() ? "" : " ").append(word);
  return line;
}

Refusal from_xml(int status, const Xml& root) {
  const Xml& parent = root["Errors"].exists() ? root["Errors"] : root;
  const Xml& error = parent["Error"].exists() ? parent["Error"] : parent;
  return {
      .status = status, .code = std::string(trim(error["Code"].text)), .message = fit_to_show(error["Message"].text)};
}

Refusal from_json(const net::Response& response) {
  const auto members = flat_members(response.body);
  std::string type = value_in(members, "__type");
  if (type.empty()) type = value_in(response.headers, "x-amzn-errortype");
  type = type.substr(0, type.find(':'));  // "namespace#Code:address"
  return {.status = response.status,
          .code = type.substr(type.find('#') + 1),
          .message = fit_to_show(value_in(members, members.contains("message") ? "message" : "Message"))};
}

bool is_expiry(std::string_view code) {
  return is_among(code, {"ExpiredToken", "ExpiredTokenException", "TokenRefreshRequired"});
}

std::string fix_for(const Refusal& refusal, std::string_view action, std::string_view region) {
  const std::string& code = refusal.code;
  if (is_among(code, {"AccessDenied", "AccessDeniedException", "UnauthorizedOperation", "Forbidden"})) {
    return fmt::format("have an administrator allow {} for this identity, or choose another with AWS_PROFILE", action);
  }
  if (is_expiry(code) || code == "RequestExpired") return "renew the credentials, for example with aws sso login";
  if (is_among(code, {"AuthFailure", "InvalidClientTokenId", "UnrecognizedClientException", "InvalidAccessKeyId",
                      "InvalidToken"})) {
    return fmt::format("check the credentials; if {} is an opt-in region, enable it for the account", region);
  }
  if (code == "OptInRequired") {
    return fmt::format("enable {} for the account, or subscribe to the product that the message names", region);
  }
  if (is_among(code, {"SignatureDoesNotMatch", "InvalidSignatureException"})) return "check the secret access key";
  if (code == "RequestTimeTooSkewed") return "set this machine's clock";
  switch (kind_of(refusal)) {
    case RefusalKind::throttled: return "try again later; every tool in the account shares AWS's request limits";
    case RefusalKind::fault: return "try again later; if it lasts, see the AWS Health Dashboard";
    default: break;
  }
  if (code.ends_with("LimitExceeded")) return "remove what is unused, or ask for more in Service Quotas";
  return "mend what AWS reports, then try again";
}

}  // namespace

Refusal read_refusal(const net::Response& response) {
  const auto xml = parse_xml(trim(response.body));
  Refusal refusal = xml ? from_xml(response.status, *xml) : from_json(response);
  if (refusal.code.empty()) refusal.code = code_for_status(response.status);
  return refusal;
}

std::optional<Refusal> refusal_inside_success(const net::Response& response) {
  if (!response.body.contains("<Error")) return std::nullopt;
  const auto xml = parse_xml(trim(response.body));
  if (!xml || (xml->name != "Error" && !(*xml)["Error"].exists())) return std::nullopt;
  return read_refusal(response);
}

RefusalKind kind_of(const Refusal& refusal) {
  const std::string& code = refusal.code;
  // EC2 reports a lack of capacity with a 5xx. Another pool is the remedy, and the caller knows of those.
  if (code.starts_with("Insufficient") || code == "UnfulfillableCapacity") return RefusalKind::lasting;
  if (is_among(code, {"Throttling", "ThrottlingException", "ThrottledException", "RequestThrottled",
                      "RequestThrottledException", "RequestLimitExceeded", "EC2ThrottledException",
                      "TooManyRequestsException", "TooManyUpdates", "SlowDown", "PriorRequestNotComplete",
                      "ConcurrentModification", "ConditionalRequestConflict", "OperationAborted"})) {
    return RefusalKind::throttled;
  }
  if (is_among(code, {"RequestTimeout", "RequestTimeoutException", "InternalError", "IDPCommunicationError"})) {
    return RefusalKind::fault;
  }
  if (is_expiry(code)) return RefusalKind::expired_credentials;
  if (is_among(code, {"RequestExpired", "RequestTimeTooSkewed", "RequestInTheFuture", "AuthFailure",
                      "SignatureDoesNotMatch", "InvalidSignatureException", "Forbidden"})) {
    return RefusalKind::maybe_skew;
  }
  if (refusal.status == 429) return RefusalKind::throttled;
  const bool is_fault = refusal.status == 500 || (refusal.status >= 502 && refusal.status <= 504);
  return is_fault ? RefusalKind::fault : RefusalKind::lasting;
}

Error explain(const Refusal& refusal, std::string_view action, std::string_view region) {
  const std::string words = refusal.message.empty() ? fmt::format("status {}", refusal.status) : refusal.message;
  return {.code = refusal.code,
          .cause = fmt::format("AWS refused {}: {} ({})", action, words, refusal.code),
          .fix = fix_for(refusal, action, region)};
}

}  // namespace neap::provider::aws::client
