#include "provider/aws/client/credential_fetch.h"

#include "base/text.h"
#include "provider/aws/client/credential_plan.h"
#include "provider/aws/client/metadata.h"
#include "provider/aws/client/protocols.h"
#include "provider/cloud/dates.h"
#include "provider/cloud/link_local.h"

namespace neap::provider::aws::client {
namespace {

// A helper may wait for a browser or a hardware key.
constexpr Duration helper_timeout = 2min;

// Only standard error is ever quoted: standard output may hold keys.
Result<Credentials> run_helper(const Command& command, const std::string& source, const std::string& fix) {
  const Output output = NEAP_TRY(run(command, helper_timeout));
  if (output.exit.succeeded()) return parse_credentials(output.out, source);
  const std::string outcome = output.exit.timed_out ? "did not finish within " + format_duration(helper_timeout)
                                                    : fmt::format("exited with status {}", output.exit.status);
  const std::string_view said = last_lines(trim(output.err), 3);
  return fail("no_credentials", fmt::format("{} {}{}{}", source, outcome, said.empty() ? "" : ": ", said), fix);
}

Result<std::string> read_token(const Path& file) { return std::string(trim(NEAP_TRY(read_file(file, 1 << 20)))); }

Result<Credentials> instance_role_credentials() {
  Metadata metadata;
  const std::string folder = "meta-data/iam/security-credentials/";
  const std::string role(trim(NEAP_TRY(metadata.get(folder)).value_or("")));
  const auto document = role.empty() ? std::nullopt : NEAP_TRY(metadata.get(folder + role));
  if (!document) return fail("no_credentials", "this instance has no role", "attach an instance profile to it");
  return parse_credentials(*document, "the metadata service");
}

struct Fetcher {
  Transport& transport;
  const std::string& region;

  Result<Credentials> ask_sts(std::string_view action, const Parameters& parameters, CredentialCache* signer) const {
    Call call = query_call(ApiService::sts, region, action, parameters);
    const net::Response response = NEAP_TRY(transport.send(call, signer));
    const Xml keys = NEAP_TRY(query_result(ApiService::sts, action, response.body))["Credentials"];
    if (keys["AccessKeyId"].text.empty()) {
      return fail("no_credentials", fmt::format("{} gave no keys", call.action), "check that the endpoint is STS");
    }
    return Credentials{keys["AccessKeyId"].text, keys["SecretAccessKey"].text, keys["SessionToken"].text,
                       parse_timestamp(keys["Expiration"].text)};
  }

  Result<Credentials> operator()(const Credentials& keys) const { return keys; }

  Result<Credentials> operator()(const FromProcess& source) const {
    return run_helper({.argv = {"/bin/sh", "-c", source.command}},
                      fmt::format("the credential_process of the AWS profile '{}'", source.profile),
                      "run that command yourself, and mend what it reports");
  }

  Result<Credentials> operator()(const FromAwsCli& source) const {
    if (!find_program("aws")) {
      return fail(
          "no_credentials",
          fmt::format("the AWS profile '{}' signs in through the AWS CLI, which is not installed", source.profile),
          "install version 2.9 or later of the AWS CLI");
    }
    return run_helper({.argv = {"aws", "configure", "export-credentials", "--profile", source.profile}},
                      fmt::format("aws configure export-credentials, for the profile '{}',", source.profile),
                      fmt::format("sign in with aws sso login --profile {0}, or enter an MFA code at aws sts "
                                  "get-caller-identity --profile {0}",
                                  shell_quote(source.profile)));
  }

  Result<Credentials> operator()(const FromWebIdentity& source) const {
    Parameters parameters = source.role;
    parameters["WebIdentityToken"] = NEAP_TRY(read_token(source.token_file));
    return ask_sts("AssumeRoleWithWebIdentity", parameters, nullptr);
  }

  Result<Credentials> operator()(const FromContainer& source) const {
    net::Request request{.method = "GET", .target = source.url.target};
    const std::string token = source.token_file.empty() ? source.token : NEAP_TRY(read_token(source.token_file));
    if (!token.empty()) request.headers["authorization"] = token;
    const net::Response response = NEAP_TRY(LinkLocalClient().send(source.url, request));
    if (response.status == 200) return parse_credentials(response.body, "the container's credential endpoint");
    return fail("no_credentials",
                fmt::format("the container's credential endpoint answered with status {}", response.status),
                "check the role of the task or pod, and AWS_CONTAINER_AUTHORIZATION_TOKEN");
  }

  Result<Credentials> operator()(const FromInstanceRole& source) const {
    auto credentials = instance_role_credentials();
    if (credentials || source.tried_before.empty()) return credentials;
    return fail("no_credentials",
                fmt::format("found no AWS credentials; tried {} and the instance's role ({})", source.tried_before,
                            credentials.error().cause),
                "run aws configure or aws sso login, set AWS_PROFILE, or set AWS_ACCESS_KEY_ID and "
                "AWS_SECRET_ACCESS_KEY");
  }

  Result<Credentials> follow(const CredentialPlan& plan) const {
    Credentials credentials = NEAP_TRY(std::visit(*this, plan.source));
    for (const Parameters& role : plan.roles) {
      CredentialCache signer([&] { return credentials; });
      credentials = NEAP_TRY(ask_sts("AssumeRole", role, &signer));
    }
    return credentials;
  }
};

}  // namespace

Result<Credentials> fetch_credentials(Transport& transport, const std::string& region) {
  auto credentials = Fetcher{transport, region}.follow(NEAP_TRY(plan_credentials(transport.settings())));
  // STS's own code would pass for the outcome of the call that needed the credentials, which was never sent.
  if (!credentials && credentials.error().code != "unreachable") credentials.error().code = "no_credentials";
  return credentials;
}

}  // namespace neap::provider::aws::client
