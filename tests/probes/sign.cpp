// Signs requests with neap's own function, so that a test can compare the result with botocore's.
//
// Each line of input is one request, as words of the form name=value with the value percent-encoded. A query parameter
// is "?name=value" and a header ":name=value". Each line of output is the target, a space and the Authorization header.

#include <iostream>

#include "base/text.h"
#include "net/encoding.h"
#include "net/identity.h"
#include "provider/aws/client/signature.h"

namespace neap::provider::aws::client {
namespace {

std::string answer(std::string_view line) {
  std::map<std::string, std::string> fields;
  net::Request request;
  std::string query;
  for (const std::string_view word : words_of(line)) {
    const auto parts = split(word, '=');
    const std::string name = net::url_decode(parts.front());
    const std::string value = net::url_decode(parts.back());
    if (word.starts_with('?')) {
      // One at a time, since Parameters can hold neither a repeated name nor an order.
      query += (query.empty() ? "?" : "&") + target_of("", {{name.substr(1), value}}).substr(1);
    } else if (word.starts_with(':')) {
      request.headers[name.substr(1)] = value;
    } else {
      fields[name] = value;
    }
  }
  request.method = fields["method"];
  request.target = target_of(fields["path"], {}) + query;
  request.body = fields["body"];
  request =
      signed_request(request, {fields["access_key"], fields["secret_key"], fields["token"]},
                     {fields["region"], fields["service"]}, Time(std::chrono::seconds(std::stoll(fields["time"]))));
  return request.target + " " + request.headers["authorization"];
}

}  // namespace
}  // namespace neap::provider::aws::client

int main() {
  neap::net::start_openssl();
  for (std::string line; std::getline(std::cin, line);) std::cout << neap::provider::aws::client::answer(line) << '\n';
}
