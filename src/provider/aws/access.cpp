#include "provider/aws/access.h"

#include "base/digest.h"
#include "base/text.h"
#include "provider/aws/instances.h"

namespace neap::provider::aws {
namespace {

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

// ssh expands % in these values.
std::string for_ssh(std::string_view text) { return fmt::format("{}", fmt::join(split(text, '%'), "%%")); }

Result<std::string> tunnel_to(const Site& site, const InstanceId& head) {
  std::error_code unknown;
  std::vector<std::string> argv{read_symlink(Path(own_program), unknown), "internal", "aws-tunnel", site.api->region(),
                                head.text()};
  for (const Xml& instance : NEAP_TRY(describe_instances(site, {{"instance-id", {head.text()}}}))) {
    argv.insert(argv.end(), {instance["ipAddress"].text, instance["privateIpAddress"].text});
  }
  return for_ssh(shell_command(argv));
}

}  // namespace

Result<std::string> offer_operator_key(const Site& site, BucketStore& store) {
  if (!path_exists(key_of(site))) NEAP_TRY(make_key(site));
  const std::string key = NEAP_TRY(read_file(key_of(site).native() + ".pub"));
  std::string name = fmt::format("{}/{}", store_key::operator_keys, short_digest(key));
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
  const std::string tunnel = NEAP_TRY(tunnel_to(site_, visit.head));
  command.argv.insert(command.argv.end(), {"-o", "ProxyCommand=" + tunnel, visit.head.text()});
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

}  // namespace neap::provider::aws
