#include "provider/cloud/ssh_access.h"

#include "base/digest.h"
#include "base/text.h"
#include "provider/cloud/calls.h"
#include "provider/programs.h"

namespace neap::provider {
namespace {

Path folder_of(const Path& home) { return home / "ssh"; }
Path key_of(const Path& home) { return folder_of(home) / "key/id_ed25519"; }

// Both halves appear at once, whoever else is making them.
Result<> make_key(const Path& home) {
  NEAP_TRY(make_directory(folder_of(home), 0700));
  const Path draft = folder_of(home) / random_hex(12);
  NEAP_TRY(make_directory(draft, 0700));
  auto made = output_of({.argv = {"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "neap-operator", "-f",
                                  draft / key_of(home).filename()}},
                        30s);
  if (made) std::ignore = rename_path(draft, key_of(home).parent_path());
  NEAP_TRY(remove_tree(draft));
  NEAP_TRY(made);
  return {};
}

// Gives its key in the store.
Result<std::string> offer_operator_key(const Path& home, ObjectStore& store) {
  if (!path_exists(key_of(home))) NEAP_TRY(make_key(home));
  const std::string key = NEAP_TRY(read_file(key_of(home).native() + ".pub"));
  std::string name = fmt::format("{}/{}", store_key::operator_keys, short_digest(key));
  if (!NEAP_TRY(store.get(name))) NEAP_TRY(store.put(name, key));
  return name;
}

// The status of a head that admits this operator.
Result<Status> await_admission(const Path& home, ObjectStore& store, const InstanceId& head) {
  const std::string key = NEAP_TRY(offer_operator_key(home, store));
  Status status;
  NEAP_TRY(await("the head node to admit this machine's SSH key", 90s, [&]() -> Result<bool> {
    status = decode<Status>(NEAP_TRY(store.get(store_key::status)).value_or(Object{}).content).value_or(Status{});
    return status.head == head && std::ranges::count(status.operator_keys, key) > 0;
  }));
  return status;
}

// ssh expands % in these values.
std::string for_ssh(std::string_view text) { return fmt::format("{}", fmt::join(split(text, '%'), "%%")); }

}  // namespace

Result<std::string> stock_store(const Path& home, ObjectStore& store, Architecture architecture) {
  const std::string program = NEAP_TRY(read_file(NEAP_TRY(find_neap(architecture))));
  std::string digest = sha256_hex(program);
  NEAP_TRY(store.put(store_key::program(digest), program));
  // This only spares the first `exec` a wait, and that will say what is wrong.
  std::ignore = offer_operator_key(home, store);
  return digest;
}

Result<Command> SshAccess::run_on(const Visit& visit, std::string command_line) {
  const Status status = NEAP_TRY(await_admission(home_, *store_, visit.head));
  // The store vouches for the head's keys, so a rebuilt head raises no question and an impostor fails.
  const Path known_hosts = folder_of(home_) / (place_ + ".known_hosts");
  std::string known;
  for (const auto& key : status.host_keys) known += fmt::format("{} {}\n", head_node, key);
  NEAP_TRY(write_atomically(known_hosts, known));

  const std::string terminal = command_line.empty() ? "-t" : "-T";
  if (visit.node.name != head_node) {
    std::vector<std::string> hop{"ssh", terminal, "--", visit.node.name.text()};
    if (!command_line.empty()) hop.push_back(command_line);
    command_line = shell_command(hop);
  }
  // Of two options ssh heeds the first, but of -t and -T the last.
  Command command{.argv = {"ssh", terminal}};
  command.argv.insert(command.argv.end(), visit.ssh_options.begin(), visit.ssh_options.end());
  command.argv.insert(command.argv.end(), {"-l", visit.user});
  for (const std::string& option : std::vector<std::string>{
           fmt::format("IdentityFile=\"{}\"", for_ssh(key_of(home_).native())), "IdentitiesOnly=yes", "BatchMode=yes",
           fmt::format("UserKnownHostsFile=\"{}\"", for_ssh(known_hosts.native())), "HostKeyAlias=" + head_node.text(),
           "StrictHostKeyChecking=yes", "CheckHostIP=no", "UpdateHostKeys=no", "LogLevel=ERROR",
           "ServerAliveInterval=30"}) {
    command.argv.insert(command.argv.end(), {"-o", option});
  }
  std::error_code unknown;
  std::vector<std::string> tunnel = NEAP_TRY(tunnel_(visit.head));
  tunnel.insert(tunnel.begin(), {read_symlink(Path(own_program), unknown), "internal"});
  command.argv.insert(command.argv.end(), {"-o", "ProxyCommand=" + for_ssh(shell_command(tunnel)), visit.head.text()});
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

}  // namespace neap::provider
