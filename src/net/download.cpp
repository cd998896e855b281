#include "net/download.h"

#include <algorithm>

#include "net/backoff.h"
#include "net/web_client.h"
#include "net/web_route.h"

namespace neap::net {
namespace {

constexpr int most_redirects = 10;
constexpr int most_attempts = 8;

bool is_redirect(const Response& response) {
  return response.status / 100 == 3 && response.headers.contains("location");
}

bool may_pass(const Result<Response>& response) {
  if (!response) return response.error().code == "unreachable" || response.error().code == "no_reply";
  return response->status == 408 || response->status == 429 || (response->status >= 500 && response->status != 501);
}

Result<Response> get(WebClient& client, const Url& url, Deadline deadline) {
  Request request{.method = "GET", .target = url.target, .headers = {{"accept", "*/*"}, {"user-agent", "neap"}}};
  if (!url.login.empty()) request.headers["authorization"] = basic_authorization(url);
  for (int attempt = 1;; ++attempt) {
    auto response = client.send(url, request, deadline.left());
    const Duration ceiling = backoff_ceiling(attempt);
    if (!may_pass(response) || attempt == most_attempts || ceiling >= deadline.left()) return response;
    pause_up_to(ceiling);
  }
}

Failure refused(std::string cause) {
  return fail("download_failed", std::move(cause), "check the URL, and that this machine may read it");
}

Result<std::string> fetch(Url url, Deadline deadline) {
  WebClient client({.proxies = proxies_from_environment()});
  for (int redirects = 0; redirects <= most_redirects; ++redirects) {
    Response response = NEAP_TRY(get(client, url, deadline));
    if (response.status == 200) return std::move(response.body);
    if (!is_redirect(response)) return refused(fmt::format("{} answered with status {}", url.host, response.status));
    Url next = NEAP_TRY(follow(url, response.headers.at("location")));
    if (url.secure && !next.secure) return refused(fmt::format("it redirects to {}, without TLS", next.origin()));
    url = std::move(next);
  }
  return refused(fmt::format("it redirects more than {} times", most_redirects));
}

}  // namespace

Result<std::string> download(const std::string& url, Duration timeout) {
  const Url parsed = NEAP_TRY(parse_url(url));
  auto body = fetch(parsed, Deadline(timeout));
  if (!body) body.error().cause.insert(0, fmt::format("cannot download {}: ", parsed.public_text()));
  return body;
}

}  // namespace neap::net
