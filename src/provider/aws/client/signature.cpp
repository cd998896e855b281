#include "provider/aws/client/signature.h"

#include <fmt/ranges.h>
#include <openssl/hmac.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "base/digest.h"
#include "base/text.h"
#include "net/encoding.h"

namespace neap::provider::aws::client {
namespace {

constexpr std::string_view algorithm = "AWS4-HMAC-SHA256";

// A proxy may change these.
constexpr std::array unsigned_headers{
    "authorization", "connection",        "expect",  "keep-alive", "proxy-authenticate", "proxy-authorization", "te",
    "trailer",       "transfer-encoding", "upgrade", "user-agent", "x-amzn-trace-id"};

std::string hmac(std::string_view key, std::string_view text) {
  std::array<unsigned char, 32> sum{};
  if (!HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), reinterpret_cast<const unsigned char*>(text.data()),
            text.size(), sum.data(), nullptr)) {
    throw std::runtime_error("OpenSSL has no HMAC-SHA-256");
  }
  return {sum.begin(), sum.end()};
}

// "20260131T120000Z".
std::string compact_time(Time time) {
  std::string text = format_time(time);
  std::erase_if(text, [](char c) { return c == '-' || c == ':'; });
  return text.substr(0, text.find('.')) + 'Z';
}

std::string normalised(std::string_view path) {
  std::vector<std::string_view> kept;
  for (const std::string_view segment : split(path, '/')) {
    if (segment == ".." && !kept.empty()) kept.pop_back();
    if (!segment.empty() && segment != "." && segment != "..") kept.push_back(segment);
  }
  return fmt::format("/{}{}", fmt::join(kept, "/"), !kept.empty() && path.ends_with('/') ? "/" : "");
}

std::string canonical_query(std::string_view query) {
  std::vector<std::pair<std::string_view, std::string_view>> pairs;
  for (const std::string_view pair : split(query, '&')) {
    const std::string_view name = pair.substr(0, pair.find('='));
    if (!pair.empty()) pairs.emplace_back(name, pair.substr(std::min(name.size() + 1, pair.size())));
  }
  std::ranges::sort(pairs);
  std::string text;
  for (const auto& [name, value] : pairs) text += fmt::format("{}{}={}", text.empty() ? "" : "&", name, value);
  return text;
}

// The path and the query, on a line each. An S3 key may hold "//" or "..", so S3 takes the path as it is.
std::string canonical_target(std::string_view target, bool is_s3) {
  const std::string_view path = target.substr(0, target.find('?'));
  return fmt::format("{}\n{}", is_s3 ? std::string(path) : net::url_encode_path(normalised(path)),
                     canonical_query(target.substr(std::min(path.size() + 1, target.size()))));
}

}  // namespace

std::string form_of(const Parameters& parameters) {
  std::string form;
  for (const auto& [name, value] : parameters) {
    form += fmt::format("{}{}={}", form.empty() ? "" : "&", net::url_encode(name), net::url_encode(value));
  }
  return form;
}

std::string target_of(std::string_view path, const Parameters& query) {
  std::string target = net::url_encode_path(path);
  char separator = '?';
  for (const auto& [name, value] : query) {
    target += std::exchange(separator, '&') + net::url_encode(name);
    if (!value.empty()) target += '=' + net::url_encode(value);
  }
  return target;
}

net::Request signed_request(net::Request request, const Credentials& credentials, const Scope& scope, Time time) {
  const bool is_s3 = scope.service == "s3";
  const std::string moment = compact_time(time);
  const std::string body_digest = sha256_hex(request.body);
  request.headers["x-amz-date"] = moment;
  if (is_s3) request.headers["x-amz-content-sha256"] = body_digest;
  if (!credentials.session_token.empty()) request.headers["x-amz-security-token"] = credentials.session_token;

  std::string names;
  std::string lines;
  for (const auto& [name, value] : request.headers) {
    if (std::ranges::count(unsigned_headers, name) > 0) continue;
    names += (names.empty() ? "" : ";") + name;
    lines += fmt::format("{}:{}\n", name, fmt::join(words_of(value), " "));
  }
  const std::string canonical = fmt::format("{}\n{}\n{}\n{}\n{}", request.method,
                                            canonical_target(request.target, is_s3), lines, names, body_digest);

  const std::string scope_path = fmt::format("{}/{}/{}/aws4_request", moment.substr(0, 8), scope.region, scope.service);
  std::string key = "AWS4" + credentials.secret_key;
  for (const std::string_view part : split(scope_path, '/')) key = hmac(key, part);
  const std::string statement = fmt::format("{}\n{}\n{}\n{}", algorithm, moment, scope_path, sha256_hex(canonical));
  request.headers["authorization"] =
      fmt::format("{} Credential={}/{}, SignedHeaders={}, Signature={}", algorithm, credentials.access_key, scope_path,
                  names, to_hex(hmac(key, statement)));
  return request;
}

}  // namespace neap::provider::aws::client
