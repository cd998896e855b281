#include "provider/gcp/client/api.h"

#include "base/digest.h"
#include "net/backoff.h"
#include "net/encoding.h"
#include "provider/cloud/calls.h"
#include "provider/gcp/client/refusal.h"

namespace neap::provider::gcp {
namespace {

// Compute holds a `wait` for two minutes.
constexpr Duration longest_silence = 150s;
// A large Filestore takes an hour.
constexpr Duration longest_operation = 90min;
// A cluster can do without them.
constexpr Duration patience_for_prices = 3s;
constexpr int most_unreachable = 4;

bool is_compute(Service service) { return service == Service::compute || service == Service::compute_beta; }

std::string action_of(const Call& call) {
  const std::string path = net::url_decode(call.path);
  if (call.method == "GET") return "read " + path;
  if (call.method == "DELETE") return "delete " + path;
  const std::string& name = call.body["name"].text();
  return call.method == "POST" && !name.empty() ? fmt::format("make {}/{}", path, name) : "change " + path;
}

}  // namespace

std::string request_id(std::string_view seed) {
  const std::string hex = sha256_hex(seed);
  return fmt::format("{}-{}-4{}-8{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 3), hex.substr(15, 3),
                     hex.substr(18, 12));
}

std::string link_of(std::string_view url) {
  const auto start = url.find("projects/");
  return std::string(url.substr(start == std::string_view::npos ? 0 : start));
}

std::string last_part(std::string_view link) { return std::string(link.substr(link.rfind('/') + 1)); }

// Rate limits are counted by the minute, so a person waits one out. The controller has other work, and comes back.
Api::Api(Caller caller)
    : web_({.proxies = net::proxies_from_environment(), .silence = longest_silence}),
      patience_(caller == Caller::person ? 90s : 10s) {}

Result<std::shared_ptr<Api>> Api::open(Caller caller) {
  auto api = std::make_shared<Api>(caller);
  api->credentials_ = NEAP_TRY(Credentials::find(caller, api->web_));
  return api;
}

Result<net::Response> Api::send(const Call& call) {
  const net::Url url = NEAP_TRY(url_of(call.service, call.path, call.query));
  net::Request request{.method = call.method, .target = url.target, .headers = {{"user-agent", "neap"}}};
  if (call.media || call.body.exists()) {
    request.headers["content-type"] = call.media ? "application/octet-stream" : "application/json";
    request.body = call.media ? *call.media : call.body.dump();
  }
  if (!credentials_->quota_project().empty()) request.headers["x-goog-user-project"] = credentials_->quota_project();
  const Deadline deadline(call.service == Service::billing ? patience_for_prices : patience_);
  bool is_renewed = false;
  for (int failures = 1, unreachable = 0;; ++failures) {
    const std::string token = NEAP_TRY(credentials_->token());
    request.headers["authorization"] = "Bearer " + token;
    auto reply = web_.send(url, request, 15min);
    if (reply && reply->status / 100 == 2) return reply;
    Error error = reply ? refusal_in_reply(reply->status, Value::parse(reply->body).value_or(Value()), action_of(call))
                        : reply.error();
    if (error.code == "no_reply" || error.code == "bad_reply") error.code = "unknown_outcome";
    if (error.code == "unauthenticated" && !std::exchange(is_renewed, true)) {
      credentials_->forget(token);
      continue;
    }
    if (!will_pass(error) || deadline.passed() || (error.code == "unreachable" && ++unreachable == most_unreachable))
      return Failure(error);
    net::pause_up_to(std::min(net::backoff_ceiling(failures), deadline.left()));
  }
}

Result<Value> Api::call(const Call& call) {
  const std::string body = NEAP_TRY(send(call)).body;
  if (auto value = Value::parse(body.empty() ? "{}" : body)) return *std::move(value);
  return fail("unknown_outcome", fmt::format("Google's answer to the call to {} is not JSON", action_of(call)),
              "check any proxy, then try again");
}

Result<Value> Api::get(std::string path, Service service) {
  return call({.path = std::move(path), .service = service});
}

Result<> Api::for_each_page(Call request, const std::function<Result<>(const Value&)>& take) {
  while (true) {
    const Value page = NEAP_TRY(call(request));
    NEAP_TRY(take(page));
    if (page["nextPageToken"].text().empty()) return {};
    request.query["pageToken"] = page["nextPageToken"].text();
  }
}

static Failure incomplete(std::string_view path, std::string_view place) {
  return fail("incomplete", fmt::format("Google cannot list {} in {} at present", last_part(path), place),
              "try again later");
}

Result<Value::List> Api::list(Call call, std::string_view member) {
  Value::List all;
  const std::string path = call.path;
  NEAP_TRY(for_each_page(std::move(call), [&](const Value& page) -> Result<> {
    if (page["unreachable"].first().exists()) return incomplete(path, page["unreachable"].first().text());
    all.insert(all.end(), page[member].items().begin(), page[member].items().end());
    return {};
  }));
  return all;
}

Result<Value::List> Api::list_everywhere(const std::string& project, const std::string& collection, Query query,
                                         const std::function<bool(std::string_view place)>& matters) {
  Value::List all;
  query["returnPartialSuccess"] = "true";
  const auto take = [&](const Value& page) -> Result<> {
    std::vector<std::string> unreachable = page["unreachables"].texts();
    for (const auto& [place, scope] : page["items"].members()) {
      if (scope["warning"]["code"].text() == "UNREACHABLE") unreachable.push_back(place);
      all.insert(all.end(), scope[collection].items().begin(), scope[collection].items().end());
    }
    for (const auto& place : unreachable) {
      if (!matters || matters(last_part(place))) return incomplete(collection, place);
    }
    return {};
  };
  NEAP_TRY(for_each_page(
      {.path = fmt::format("projects/{}/aggregated/{}", project, collection), .query = std::move(query)}, take));
  return all;
}

Result<Value> Api::await_operation(Value operation, Service service) {
  if (is_done(operation)) return operation;
  const Call look = is_compute(service)
                        ? Call{.method = "POST", .path = link_of(operation["selfLink"].text()) + "/wait"}
                        : Call{.path = operation["name"].text(), .service = service};
  NEAP_TRY(await(
      "Google to finish " + look.path, longest_operation,
      [&]() -> Result<bool> { return is_done(operation = NEAP_TRY(call(look))); }, is_compute(service) ? 1s : 3s));
  return operation;
}

Result<Value> Api::change(Call request) {
  const auto attempt = [&]() -> Result<Value> {
    // Google would answer an old id with the operation that failed.
    if (is_compute(request.service) || request.service == Service::lustre)
      request.query["requestId"] = request_id(random_hex(32));
    Value operation = NEAP_TRY(await_operation(NEAP_TRY(call(request)), request.service));
    if (auto refusal = refusal_in_operation(operation, action_of(request))) return Failure(*std::move(refusal));
    return operation;
  };
  return persist(attempt, [](const Error& error) { return error.code == "not_ready"; }, 5min);
}

}  // namespace neap::provider::gcp
