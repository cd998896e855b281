#pragma once

#include <map>
#include <memory>
#include <string>

namespace neap::net {

// Names are in lower case.
using Headers = std::map<std::string, std::string>;

struct Request {
  std::string method = "POST";
  std::string target;  // sent as it is, never re-encoded
  Headers headers;
  std::string body;
};

struct Response {
  int status = 200;
  Headers headers;
  std::string body;
  // For a server: sent after `body` and never copied, so that a thousand clients can fetch one large file at once.
  std::shared_ptr<const std::string> shared_body;
};

}  // namespace neap::net
