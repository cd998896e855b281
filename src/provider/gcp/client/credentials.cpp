#include "provider/gcp/client/credentials.h"

#include <algorithm>

#include "base/process.h"
#include "base/text.h"
#include "net/backoff.h"
#include "net/encoding.h"
#include "net/rsa.h"
#include "provider/gcp/client/endpoints.h"

namespace neap::provider::gcp {
namespace {

constexpr auto scope = "https://www.googleapis.com/auth/cloud-platform";
constexpr auto log_in =
    "run gcloud auth application-default login, or set GOOGLE_APPLICATION_CREDENTIALS to a key file";
constexpr Duration renewed_early = 225s;
constexpr int most_attempts = 4;

std::optional<std::string> ready_token() {
  const auto token = environment_variable("GOOGLE_OAUTH_ACCESS_TOKEN");
  return token ? token : environment_variable("CLOUDSDK_AUTH_ACCESS_TOKEN");
}

Path credentials_path() {
  if (const auto named = environment_variable("GOOGLE_APPLICATION_CREDENTIALS")) return *named;
  const Path folder =
      environment_variable("CLOUDSDK_CONFIG").value_or(environment_variable("HOME").value_or("") + "/.config/gcloud");
  const Path usual = folder / "application_default_credentials.json";
  return path_exists(usual) ? usual : Path();
}

std::string base64_for_urls(std::string_view bytes) {
  std::string text = net::base64_encode(bytes);
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  std::erase(text, '=');
  return text;
}

Result<std::string> assertion_of(const Value& file) {
  const auto seconds = now().time_since_epoch() / 1s;
  const Value header = object({{"alg", "RS256"}, {"typ", "JWT"}, {"kid", file["private_key_id"]}});
  const Value claims = object({{"iss", file["client_email"]},
                               {"scope", scope},
                               {"aud", public_base(Service::token)},
                               {"iat", Value::of_number(std::to_string(seconds))},
                               {"exp", Value::of_number(std::to_string(seconds + 3600))}});
  const std::string message = base64_for_urls(header.dump()) + "." + base64_for_urls(claims.dump());
  const auto signature = net::sign_with_rsa(net::PrivateKey(file["private_key"].text()), message);
  if (signature) return message + "." + base64_for_urls(*signature);
  return fail("no_credentials", "the private_key in the credentials file is damaged", "make a new key for the account");
}

// ".../serviceAccounts/EMAIL:generateAccessToken"
std::string account_in(const std::string& url) {
  const std::string last = url.substr(url.rfind('/') + 1);
  return net::url_decode(last.substr(0, last.rfind(':')));
}

}  // namespace

Result<std::unique_ptr<Credentials>> Credentials::find(Caller caller, net::WebClient& web) {
  auto credentials = std::make_unique<Credentials>(caller, web);
  if (caller == Caller::machine || ready_token()) return credentials;
  const Path& path = credentials->path_ = credentials_path();
  if (path.empty()) return credentials;
  const auto text = read_file(path);
  if (!text) return fail("no_credentials", text.error().cause, log_in);
  credentials->file_ = Value::parse(*text).value_or(Value());
  if (credentials->file_["type"].exists()) return credentials;
  return fail("no_credentials", fmt::format("{} is not a credentials file of Google's", path), log_in);
}

Result<Value> Credentials::post(const net::Url& url, net::Request request) {
  request.target = url.target;
  for (int attempt = 1;; ++attempt) {
    const auto reply = web_.send(url, request, 30s);
    if (attempt < most_attempts && (!reply || reply->status == 429 || reply->status >= 500)) {
      net::pause_up_to(net::backoff_ceiling(attempt));
      continue;
    }
    Value body = Value::parse(NEAP_TRY(reply).body).value_or(Value());
    if (reply->status == 200) return body;
    return fail("no_credentials",
                fmt::format("Google gave no token: {}{} {}", body["error"].text(), body["error"]["message"].text(),
                            body["error_description"].text()),
                reply->status == 403 ? "grant yourself roles/iam.serviceAccountTokenCreator on that account" : log_in);
  }
}

Result<Credentials::Token> Credentials::impersonate(const Token& source, const std::string& account,
                                                    const Value& delegates) {
  const net::Url url =
      NEAP_TRY(url_of(Service::iam_credentials,
                      fmt::format("projects/-/serviceAccounts/{}:generateAccessToken", net::url_encode(account))));
  const Value body = object({{"scope", list_of(scope)}, {"lifetime", "3600s"}, {"delegates", delegates}});
  const Value reply =
      NEAP_TRY(post(url, {.headers = {{"authorization", "Bearer " + source.text}, {"content-type", "application/json"}},
                          .body = body.dump()}));
  return Token{reply["accessToken"].text(), 1h};
}

Result<Credentials::Token> Credentials::from_file(const Value& file) {
  const std::string& type = file["type"].text();
  if (type == "impersonated_service_account") {
    return impersonate(NEAP_TRY(from_file(file["source_credentials"])),
                       account_in(file["service_account_impersonation_url"].text()), file["delegates"]);
  }
  net::Url url = NEAP_TRY(url_of(Service::token, ""));
  Query form;
  if (type == "service_account") {
    form = {{"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"}, {"assertion", NEAP_TRY(assertion_of(file))}};
    if (!environment_variable(endpoint_variable)) url = net::parse_url(file["token_uri"].text()).value_or(url);
  } else if (type == "authorized_user") {
    form["grant_type"] = "refresh_token";
    for (const char* name : {"client_id", "client_secret", "refresh_token"}) form[name] = file[name].text();
  } else {
    return fail("no_credentials",
                fmt::format("{} holds credentials of the type {}, which neap cannot use", path_, type),
                "export GOOGLE_OAUTH_ACCESS_TOKEN=$(gcloud auth application-default print-access-token)");
  }
  const Value reply =
      NEAP_TRY(post(url, {.headers = {{"content-type", "application/x-www-form-urlencoded"}}, .body = form_of(form)}));
  return Token{reply["access_token"].text(), reply["expires_in"].number() * 1s};
}

Result<Credentials::Token> Credentials::from_metadata() {
  const Value reply =
      Value::parse(NEAP_TRY(metadata_.get("instance/service-accounts/default/token"))).value_or(Value());
  return Token{reply["access_token"].text(), reply["expires_in"].number() * 1s};
}

Result<Credentials::Token> Credentials::fetch() {
  if (caller_ == Caller::machine) return from_metadata();
  if (const auto ready = ready_token()) return Token{*ready, 1h};
  if (file_.exists()) return from_file(file_);
  if (!equal_ignoring_case(environment_variable("NO_GCE_CHECK").value_or(""), "true")) {
    if (auto token = from_metadata()) return token;
  }
  if (!find_program("gcloud")) return fail("no_credentials", "there are no credentials for Google Cloud", log_in);
  const auto printed = output_of({.argv = {"gcloud", "auth", "print-access-token", "--quiet"}}, 1min);
  if (!printed)
    return fail("no_credentials", "there are no credentials for Google Cloud, and gcloud is not logged in", log_in);
  // It may hand out one that it has had for a while.
  return Token{std::string(trim(*printed)), renewed_early + 1min};
}

Result<std::string> Credentials::token() {
  const std::scoped_lock lock(mutex_);
  if (!token_.empty() && !renewal_.passed()) return token_;
  Token token = NEAP_TRY(fetch());
  if (const auto account = environment_variable("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT");
      account && caller_ == Caller::person)
    token = NEAP_TRY(impersonate(token, *account, {}));
  renewal_ = Deadline(std::max(token.life - renewed_early, token.life / 10));
  return token_ = token.text;
}

void Credentials::forget(const std::string& token) {
  const std::scoped_lock lock(mutex_);
  if (token_ == token) token_.clear();
}

}  // namespace neap::provider::gcp
