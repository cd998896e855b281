#include "provider/aws/tunnel.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "base/process.h"
#include "provider/aws/site.h"

namespace neap::provider::aws {
namespace {

constexpr auto plugin = "session-manager-plugin";

// Not open unless a server has greeted it.
Fd connect_to_sshd(const std::string& address) {
  sockaddr_in peer{.sin_family = AF_INET, .sin_port = htons(22)};
  if (inet_pton(AF_INET, address.c_str(), &peer.sin_addr) != 1) return {};
  Fd connection(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const auto limit_sends = [&](timeval limit) {
    setsockopt(connection.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
  };
  limit_sends({.tv_sec = 3});
  char greeting = 0;
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&peer), sizeof peer) != 0 ||
      !wait_readable(connection.get(), 15s) || recv(connection.get(), &greeting, 1, MSG_PEEK) != 1) {
    return {};
  }
  limit_sends({});
  const int on = 1;
  setsockopt(connection.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return connection;
}

void copy_stream(int from, int to) {
  std::array<char, 65536> buffer{};
  for (ssize_t got = 0; (got = TEMP_FAILURE_RETRY(read(from, buffer.data(), buffer.size()))) > 0;) {
    if (!write_all(to, {buffer.data(), static_cast<std::size_t>(got)}, "the tunnel")) return;
  }
}

void relay(const Fd& connection) {
  // It may be waiting for input when the server hangs up, and then ends with the process.
  std::thread([socket = connection.get()] {
    copy_stream(STDIN_FILENO, socket);
    shutdown(socket, SHUT_WR);
  }).detach();
  copy_stream(connection.get(), STDOUT_FILENO);
}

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
  for (const auto& address : addresses) {
    if (const Fd connection = connect_to_sshd(address)) {
      relay(connection);
      return {};
    }
  }
  return become_session(region, instance);
}

}  // namespace neap::provider::aws
