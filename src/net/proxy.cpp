#include "net/proxy.h"

#include <arpa/inet.h>

#include <algorithm>

#include "base/process.h"
#include "base/text.h"

namespace neap::net {
namespace {

std::string either_variable(const char* lower, const char* upper) {
  return environment_variable(lower).value_or(environment_variable(upper).value_or(""));
}

// `range` is like 10.0.0.0/8.
bool is_in_range(const std::string& host, std::string_view range) {
  const auto parts = split(range, '/');
  const auto length = parse_integer(parts.back());
  in_addr address{};
  in_addr network{};
  if (!length || *length < 0 || *length > 32 || inet_pton(AF_INET, host.c_str(), &address) != 1 ||
      inet_pton(AF_INET, std::string(parts.front()).c_str(), &network) != 1) {
    return false;
  }
  return std::uint64_t{ntohl(address.s_addr ^ network.s_addr)} >> (32 - *length) == 0;
}

bool matches(const Url& url, std::string_view exception) {
  if (exception == "*") return true;
  if (exception.contains('/')) return is_in_range(url.host, exception);
  if (exception.starts_with('*')) exception.remove_prefix(1);
  if (exception.starts_with('.')) exception.remove_prefix(1);
  const auto is_covered = [&](const std::string& name) {
    return name == exception || (!is_ip_address(url.host) && name.ends_with(fmt::format(".{}", exception)));
  };
  return is_covered(url.host) || is_covered(url.authority()) || is_covered(url.host_and_port());
}

bool is_excepted(const Url& url, std::string_view exceptions) {
  std::string list = lower_case(exceptions);
  std::ranges::replace(list, ',', ' ');
  return std::ranges::any_of(words_of(list), [&](std::string_view exception) { return matches(url, exception); });
}

}  // namespace

Proxies proxies_from_environment() {
  return {.https = either_variable("https_proxy", "HTTPS_PROXY"),
          .http = either_variable("http_proxy", "HTTP_PROXY"),
          .exceptions = either_variable("no_proxy", "NO_PROXY")};
}

Result<std::optional<Url>> proxy_for(const Url& url, const Proxies& proxies) {
  const std::string& text = url.secure ? proxies.https : proxies.http;
  if (text.empty() || is_loopback(url.host) || is_excepted(url, proxies.exceptions)) return std::nullopt;
  auto proxy = parse_url(text.contains("://") ? text : "http://" + text);
  if (proxy && !proxy->secure) return *std::move(proxy);
  return fail("bad_proxy", fmt::format("{}_proxy is not a valid http:// URL", url.secure ? "https" : "http"),
              "write it like http://proxy.example.org:3128, and percent-encode any password");
}

}  // namespace neap::net
