#include "provider/aws/tunnel.h"

#include "base/process.h"
#include "provider/aws/site.h"
#include "provider/cloud/relay.h"

namespace neap::provider::aws {
namespace {

constexpr auto plugin = "session-manager-plugin";

Result<> become_session(const std::string& region, const std::string& instance) {
  if (!find_program(plugin)) {
    return fail(
        "no_route",
        "the head node's SSH port cannot be reached from here, and AWS's session-manager-plugin is not installed",
        "install the plugin; or give the head a public address, and HeadNode.Ssh.AllowedIps this machine's");
  }
  const auto api = NEAP_TRY(Api::open({.region = region}));
  // An instance id holds nothing that JSON would escape.
  const std::string request = fmt::format(
      R"({{"Target":"{}","DocumentName":"AWS-StartSSHSession","Parameters":{{"portNumber":["22"]}}}})", instance);
  const auto session = api->call_json(ApiService::ssm, "StartSession", request);
  if (failed_with(session, {"TargetNotConnected"})) {
    return fail("no_route", "neither SSH nor Session Manager reaches the head node",
                "let the head's subnet reach the ssm and ssmmessages endpoints, or give the head a public address");
  }
  // The session's token is kept off the command line, which other users can read.
  constexpr auto variable = "AWS_SSM_START_SESSION_RESPONSE";
  const std::string reply = NEAP_TRY(session);
  return replace_process(
      {.argv = {plugin, variable, region, "StartSession", environment_variable("AWS_PROFILE").value_or(""), request,
                api->public_endpoint(ApiService::ssm)},
       .environment = {{variable, reply}}});
}

}  // namespace

Result<> run_tunnel(const std::string& region, const std::string& instance, std::span<const std::string> addresses) {
  if (std::ranges::any_of(addresses, relay_to_sshd)) return {};
  return become_session(region, instance);
}

}  // namespace neap::provider::aws
