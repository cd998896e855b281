#pragma once

#include <cstdint>
#include <string>

#include "base/error.h"

namespace neap::net {

struct Url {
  bool secure = true;
  std::string host;  // in lower case; an IPv6 address has no brackets
  std::uint16_t port = 443;
  std::string target = "/";  // path and query, still encoded
  std::string login;         // "user:password", decoded

  std::string host_and_port() const;
  // As the Host header has it: without the scheme's usual port.
  std::string authority() const;
  // "https://example.org". Like the next, it is fit for messages.
  std::string origin() const;
  // Without the login and the query, which may be secret.
  std::string public_text() const;
  bool operator==(const Url&) const = default;
};

// http:// or https://. The error, "bad_url", quotes nothing, so the caller says where the text came from.
Result<Url> parse_url(std::string_view text);
// Where a Location header in the reply from `base` leads.
Result<Url> follow(const Url& base, std::string_view location);

// As opposed to a name.
bool is_ip_address(const std::string& host);
bool is_loopback(const std::string& host);

}  // namespace neap::net
