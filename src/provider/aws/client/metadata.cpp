#include "provider/aws/client/metadata.h"

#include <mutex>

#include "base/text.h"
#include "provider/aws/client/settings.h"
#include "provider/cloud/link_local.h"

namespace neap::provider::aws {
namespace {

using namespace client;

constexpr std::chrono::seconds token_lifetime = 6h;

Failure unavailable(std::string cause, std::string fix) {
  return fail("no_metadata", std::move(cause), std::move(fix));
}

Result<net::Url> locate_service() {
  const Settings settings = load_settings().value_or(Settings{.environment = aws_variables()});
  if (equal_ignoring_case(settings.variable("AWS_EC2_METADATA_DISABLED"), "true")) {
    return unavailable("AWS_EC2_METADATA_DISABLED turns the metadata service off", "unset it");
  }
  std::string text = settings.value("AWS_EC2_METADATA_SERVICE_ENDPOINT", "ec2_metadata_service_endpoint");
  if (text.empty()) {
    const auto mode = settings.value("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", "ec2_metadata_service_endpoint_mode");
    text = equal_ignoring_case(mode, "ipv6") ? "http://[fd00:ec2::254]" : "http://169.254.169.254";
  }
  auto url = net::parse_url(text.ends_with('/') ? text : text + '/');
  if (!url) return unavailable("in AWS_EC2_METADATA_SERVICE_ENDPOINT, " + url.error().cause, url.error().fix);
  return url;
}

Failure refused(std::string_view what, int status) {
  return unavailable(fmt::format("the metadata service answered {} with status {}", what, status),
                     "check that the instance's metadata options enable it");
}

}  // namespace

class Metadata::Session {
 public:
  Result<std::optional<std::string>> get(std::string_view path) {
    net::Response response = NEAP_TRY(get_with_token(path));
    if (response.status == 401) {
      forget_token();
      response = NEAP_TRY(get_with_token(path));
    }
    if (response.status == 404) return std::nullopt;
    if (response.status != 200) return refused(path, response.status);
    return std::move(response.body);
  }

 private:
  Result<net::Response> send(std::string method, std::string_view path, net::Headers headers) {
    const net::Url url = NEAP_TRY(url_);
    const std::string target = fmt::format("{}latest/{}", url.target, path);
    auto response = client_.send(url, {.method = std::move(method), .target = target, .headers = std::move(headers)});
    if (response) return response;
    return unavailable(response.error().cause,
                       "run it on an EC2 instance, as a user who may reach the metadata service; in a container, "
                       "raise the instance's hop limit to 2");
  }

  Result<net::Response> get_with_token(std::string_view path) {
    const std::string current = NEAP_TRY(token());
    return send("GET", path, {{"x-aws-ec2-metadata-token", current}});
  }

  Result<std::string> token() {
    const std::lock_guard lock(mutex_);
    if (!renewal_.passed()) return token_;
    const net::Headers headers{{"x-aws-ec2-metadata-token-ttl-seconds", std::to_string(token_lifetime.count())}};
    const net::Response response = NEAP_TRY(send("PUT", "api/token", headers));
    if (response.status != 200) return refused("the request for a token", response.status);
    token_ = trim(response.body);
    renewal_ = Deadline(token_lifetime - 1min);
    return token_;
  }

  void forget_token() {
    const std::lock_guard lock(mutex_);
    renewal_ = Deadline(0ms);
  }

  const Result<net::Url> url_ = locate_service();
  LinkLocalClient client_;
  std::mutex mutex_;
  std::string token_;
  Deadline renewal_{0ms};
};

Metadata::Metadata() : session_(std::make_unique<Session>()) {}
Metadata::~Metadata() = default;

Result<std::optional<std::string>> Metadata::get(std::string_view path) { return session_->get(path); }

}  // namespace neap::provider::aws
