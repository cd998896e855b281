#include "provider/aws/node/secrets.h"

#include "base/text.h"
#include "net/encoding.h"
#include "provider/aws/client/api.h"
#include "provider/cloud/value.h"

namespace neap::provider::aws {
namespace {

Result<Value> ask_for_secret(Api& api, ApiService service, std::string_view operation, const Value& request) {
  const auto reply = api.call_json(service, operation, request.dump());
  if (reply) return Value::parse(*reply).value_or(Value());
  const Error& error = reply.error();
  if (error.code.contains("NotFound")) return fail(error.code, error.cause, "check its ARN");
  if (!error.code.starts_with("AccessDenied") && error.code != "DecryptionFailure") return Failure(error);
  return fail(error.code, error.cause,
              fmt::format("allow the head node's role {}:{} on it, and kms:Decrypt on its key",
                          service == ApiService::ssm ? "ssm" : "secretsmanager", operation));
}

}  // namespace

Result<std::string> read_secret(const std::string& name, const std::string& own_region) {
  const auto parts = split(name, ':');
  const bool is_arn = parts.size() > 5 && !parts[3].empty();
  const auto api = NEAP_TRY(Api::open({.region = is_arn ? std::string(parts[3]) : own_region}));
  if (is_arn && parts[2] == "ssm") {
    const Value reply = NEAP_TRY(
        ask_for_secret(*api, ApiService::ssm, "GetParameter", object({{"Name", name}, {"WithDecryption", true}})));
    return reply["Parameter"]["Value"].text();
  }
  const Value reply =
      NEAP_TRY(ask_for_secret(*api, ApiService::secrets, "GetSecretValue", object({{"SecretId", name}})));
  if (!reply["SecretString"].exists()) return net::base64_decode(reply["SecretBinary"].text()).value_or("");
  // RDS keeps its passwords so.
  const Value members = Value::parse(reply["SecretString"].text()).value_or(Value());
  return (members["password"].exists() ? members["password"] : reply["SecretString"]).text();
}

}  // namespace neap::provider::aws
