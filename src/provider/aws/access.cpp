#include "provider/aws/access.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/text.h"
#include "provider/aws/instances.h"

namespace neap::provider::aws {
namespace {

constexpr auto plugin = "session-manager-plugin";

Path folder_of(const Site& site) { return site.home / "ssh"; }
Path key_of(const Site& site) { return folder_of(site) / "key/id_ed25519"; }

// Both halves appear at once, whoever else is making them.
Result<> make_key(const Site& site) {
  NEAP_TRY(make_directory(folder_of(site), 0700));
  const Path draft = folder_of(site) / random_hex(12);
  NEAP_TRY(make_directory(draft, 0700));
  auto made = output_of({.argv = {"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "neap-operator", "-f",
                                  draft / key_of(site).filename()}},
                        30s);
  if (made) std::ignore = rename_path(draft, key_of(site).parent_path());
  NEAP_TRY(remove_tree(draft));
  NEAP_TRY(made);
  return {};
}

// The status of a head that admits this operator.
Result<Status> await_admission(const Site& site, const InstanceId& head) {
  BucketStore store(site);
  const std::string key = NEAP_TRY(offer_operator_key(site, store));
  Status status;
  NEAP_TRY(await("the head node to admit this machine's SSH key", 90s, [&]() -> Result<bool> {
    status = decode<Status>(NEAP_TRY(store.get(store_key::status)).value_or(Object{}).content).value_or(Status{});
    return status.head == head && std::ranges::count(status.operator_keys, key) > 0;
  }));
  return status;
}

bool sshd_answers_at(const std::string& address) {
  sockaddr_in peer{.sin_family = AF_INET, .sin_port = htons(22)};
  if (inet_pton(AF_INET, address.c_str(), &peer.sin_addr) != 1) return false;
  const Fd connection(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const timeval patience{.tv_sec = 3};
  for (const int option : {SO_SNDTIMEO, SO_RCVTIMEO})
    setsockopt(connection.get(), SOL_SOCKET, option, &patience, sizeof patience);
  char greeting = 0;
  return connect(connection.get(), reinterpret_cast<const sockaddr*>(&peer), sizeof peer) == 0 &&
         read(connection.get(), &greeting, 1) == 1;
}

// ssh expands % in these values.
std::string for_ssh(std::string_view text) { return fmt::format("{}", fmt::join(split(text, '%'), "%%")); }

// ssh's last arguments.
Result<std::vector<std::string>> way_to(const Site& site, const InstanceId& head) {
  for (const Xml& instance : NEAP_TRY(describe_instances(site, {{"instance-id", {head.text()}}}))) {
    for (const auto* member : {"ipAddress", "privateIpAddress"}) {
      if (sshd_answers_at(instance[member].text)) return std::vector{instance[member].text};
    }
  }
  if (!find_program(plugin)) {
    return fail(
        "no_route",
        "the head node's SSH port cannot be reached from here, and AWS's session-manager-plugin is not installed",
        "install the plugin; or give the head a public address, and HeadNode.Ssh.AllowedIps this machine's");
  }
  std::error_code unknown;
  const std::vector<std::string> proxy{read_symlink(Path(own_program), unknown), "internal", "aws-session",
                                       site.api->region(), head.text()};
  return std::vector<std::string>{"-o", "ProxyCommand=" + for_ssh(shell_command(proxy)), head.text()};
}

// An instance id holds nothing that JSON would escape.
std::string session_request(const std::string& instance) {
  return fmt::format(R"({{"Target":"{}","DocumentName":"AWS-StartSSHSession","Parameters":{{"portNumber":["22"]}}}})",
                     instance);
}

}  // namespace

Result<std::string> offer_operator_key(const Site& site, BucketStore& store) {
  if (!path_exists(key_of(site))) NEAP_TRY(make_key(site));
  const std::string key = NEAP_TRY(read_file(key_of(site).native() + ".pub"));
  const std::string name = fmt::format("{}/{}", store_key::operator_keys, short_digest(key));
  if (!NEAP_TRY(store.get(name))) NEAP_TRY(store.put(name, key));
  return name;
}

Result<Command> SshAccess::run_on(const Visit& visit, std::string command_line) {
  const Status status = NEAP_TRY(await_admission(site_, visit.head));
  // The store vouches for the head's keys, so a rebuilt head raises no question and an impostor fails.
  const Path known_hosts = folder_of(site_) / (site_.bucket() + ".known_hosts");
  std::string known;
  for (const auto& key : status.host_keys) known += fmt::format("{} {}\n", head_node, key);
  NEAP_TRY(write_atomically(known_hosts, known));

  const std::string terminal = command_line.empty() ? "-t" : "-T";
  if (visit.node.name != head_node) {
    std::vector<std::string> hop{"ssh", terminal, "--", visit.node.name.text()};
    if (!command_line.empty()) hop.push_back(command_line);
    command_line = shell_command(hop);
  }
  Command command{.argv = {"ssh", terminal, "-l", visit.user}};
  for (const std::string& option : std::vector<std::string>{
           fmt::format("IdentityFile=\"{}\"", for_ssh(key_of(site_).native())), "IdentitiesOnly=yes", "BatchMode=yes",
           fmt::format("UserKnownHostsFile=\"{}\"", for_ssh(known_hosts.native())), "HostKeyAlias=" + head_node.text(),
           "StrictHostKeyChecking=yes", "CheckHostIP=no", "UpdateHostKeys=no", "LogLevel=ERROR",
           "ServerAliveInterval=30"}) {
    command.argv.insert(command.argv.end(), {"-o", option});
  }
  for (auto& argument : NEAP_TRY(way_to(site_, visit.head))) command.argv.push_back(std::move(argument));
  if (!command_line.empty()) command.argv.insert(command.argv.end(), {"--", command_line});
  return command;
}

Result<Command> SshAccess::exec(const Visit& visit) {
  std::vector<std::string> argv{"bash", "-lc", R"(cd 2>/dev/null; exec "$@")", "neap"};
  if (visit.as_root) argv.insert(argv.begin(), {"sudo", "-n", "-H"});
  argv.insert(argv.end(), visit.argv.begin(), visit.argv.end());
  return run_on(visit, shell_command(argv));
}

Result<Command> SshAccess::ssh(const Visit& visit) {
  return run_on(visit, fmt::format("{}", fmt::join(visit.argv, " ")));
}

Failure open_session(const std::string& region, const std::string& instance) {
  const auto api = Api::open({.region = region});
  if (!api) return Failure(api.error());
  const auto session = (*api)->call_json(ApiService::ssm, "StartSession", session_request(instance));
  if (failed_with(session, {"TargetNotConnected"})) {
    return fail("no_route", "neither SSH nor Session Manager reaches the head node",
                "let the head's subnet reach the ssm and ssmmessages endpoints, or give the head a public address");
  }
  if (!session) return Failure(session.error());
  // The session's token is kept off the command line, which other users can read.
  constexpr auto variable = "AWS_SSM_START_SESSION_RESPONSE";
  return replace_process(
      {.argv = {plugin, variable, region, "StartSession", environment_variable("AWS_PROFILE").value_or(""),
                session_request(instance), (*api)->public_endpoint(ApiService::ssm)},
       .environment = {{variable, *session}}});
}

}  // namespace neap::provider::aws
