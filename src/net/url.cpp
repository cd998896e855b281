#include "net/url.h"

#include <arpa/inet.h>

#include <algorithm>

#include "base/text.h"
#include "net/encoding.h"

namespace neap::net {
namespace {

constexpr auto none = std::string_view::npos;

std::uint16_t usual_port(bool secure) { return secure ? 443 : 80; }

Failure bad_url(std::string_view flaw) {
  return fail("bad_url", fmt::format("the URL {}", flaw), "write it like https://example.org/path");
}

bool is_address(int family, const std::string& host) {
  in6_addr address{};
  return inet_pton(family, host.c_str(), &address) == 1;
}

bool is_host_name(std::string_view host) {
  return !host.empty() && host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-._") == none;
}

std::string bracketed(const std::string& host) { return host.contains(':') ? fmt::format("[{}]", host) : host; }

std::string_view path_of(std::string_view target) { return target.substr(0, target.find('?')); }

// People write spaces and accents into URLs, and browsers forgive them.
std::string sendable_target(std::string_view text) {
  std::string target = text.starts_with('/') ? "" : "/";
  for (const char c : text.substr(0, text.find('#'))) {
    const auto byte = static_cast<unsigned char>(c);
    target += byte > ' ' && byte <= '~' ? std::string(1, c) : url_encode({&c, 1});
  }
  return target;
}

Result<> read_host_and_port(std::string_view text, Url& url) {
  url.port = usual_port(url.secure);
  if (const std::size_t colon = text.rfind(':'); colon != none && !text.ends_with(']')) {
    const auto port = parse_integer(text.substr(colon + 1));
    if (!port || *port < 1 || *port > UINT16_MAX) return bad_url("has a port that is not from 1 to 65535");
    url.port = static_cast<std::uint16_t>(*port);
    text = text.substr(0, colon);
  }
  const bool in_brackets = text.starts_with('[') && text.ends_with(']');
  url.host = lower_case(in_brackets ? text.substr(1, text.size() - 2) : text);
  if (in_brackets ? is_address(AF_INET6, url.host) : is_host_name(url.host)) return {};
  return bad_url("has no valid host");
}

}  // namespace

std::string Url::host_and_port() const { return fmt::format("{}:{}", bracketed(host), port); }

std::string Url::authority() const { return port == usual_port(secure) ? bracketed(host) : host_and_port(); }

std::string Url::origin() const { return (secure ? "https://" : "http://") + authority(); }

std::string Url::public_text() const { return origin().append(path_of(target)); }

Result<Url> parse_url(std::string_view text) {
  const std::size_t scheme_end = text.find("://");
  const std::string scheme = scheme_end == none ? "" : lower_case(text.substr(0, scheme_end));
  if (scheme != "https" && scheme != "http") return bad_url("starts with neither https:// nor http://");
  text.remove_prefix(scheme_end + 3);
  std::string_view authority = text.substr(0, text.find_first_of("/?#"));
  Url url{.secure = scheme == "https", .target = sendable_target(text.substr(authority.size()))};
  if (const std::size_t at = authority.rfind('@'); at != none) {
    url.login = url_decode(authority.substr(0, at));
    if (!url.login.contains(':')) url.login += ':';
    authority.remove_prefix(at + 1);
  }
  NEAP_TRY(read_host_and_port(authority, url));
  return url;
}

Result<Url> follow(const Url& base, std::string_view location) {
  if (location.starts_with("//")) return parse_url(fmt::format("{}:{}", base.secure ? "https" : "http", location));
  if (location.substr(0, location.find_first_of("/?#")).contains(':')) return parse_url(location);
  std::string_view kept = location.starts_with('/') ? "" : path_of(base.target);
  if (!location.starts_with('?')) kept = kept.substr(0, kept.rfind('/') + 1);
  Url url = base;
  url.target = sendable_target(fmt::format("{}{}", kept, location));
  return url;
}

bool is_ip_address(const std::string& host) { return is_address(AF_INET, host) || is_address(AF_INET6, host); }

bool is_loopback(const std::string& host) {
  return host == "localhost" || host == "::1" || (host.starts_with("127.") && is_address(AF_INET, host));
}

}  // namespace neap::net
