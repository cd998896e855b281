#pragma once

// Authorised calls to Google, with retries. Errors have the codes of refusal.h, or "no_credentials" or "unreachable".
// Any call may be repeated: it reads, carries a request id, or names what it makes.

#include "provider/gcp/client/credentials.h"
#include "provider/gcp/client/endpoints.h"

namespace neap::provider::gcp {

struct Call {
  std::string method = "GET";
  std::string path;  // below the service's version, and encoded
  Service service = Service::compute;
  Query query;
  Value body;
  std::optional<std::string> media;  // sent in place of `body`
};

// In the form that Compute wants, and the same for the same seed.
std::string request_id(std::string_view seed);
// From "projects/" on, which is how links are compared.
std::string link_of(std::string_view url);
// What follows the last slash.
std::string last_part(std::string_view link);

// For any number of threads.
class Api {
 public:
  static Result<std::shared_ptr<Api>> open(Caller caller);
  explicit Api(Caller caller);

  Credentials& credentials() { return *credentials_; }

  Result<net::Response> send(const Call& call);
  Result<Value> call(const Call& call);
  Result<Value> get(std::string path, Service service = Service::compute);
  // The list `member` of every page, or an error.
  Result<Value::List> list(Call call, std::string_view member = "items");
  // One of Compute's collections, from all zones and regions. One that cannot be reached is an error if it `matters`.
  Result<Value::List> list_everywhere(const std::string& project, const std::string& collection, Query query = {},
                                      const std::function<bool(std::string_view place)>& matters = {});
  // A call that gives an operation. It returns once that has succeeded.
  Result<Value> change(Call request);
  // It returns once the operation has ended, well or not.
  Result<Value> await_operation(Value operation, Service service = Service::compute);

 private:
  Result<> for_each_page(Call request, const std::function<Result<>(const Value&)>& take);

  net::WebClient web_;
  std::unique_ptr<Credentials> credentials_;
  Duration patience_;  // with errors that pass
};

// Succeeds also if there was nothing to act on.
template <class T>
Result<> or_missing(const Result<T>& result) {
  if (result || result.error().code == "not_found") return {};
  return Failure(result.error());
}

}  // namespace neap::provider::gcp
