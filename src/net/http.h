#pragma once

#include <map>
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
};

}  // namespace neap::net
