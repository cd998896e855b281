#include "controller/controller.h"

#include <thread>

#include "base/accounts.h"
#include "base/digest.h"
#include "base/log.h"
#include "controller/endpoints.h"
#include "controller/loop.h"
#include "protocol/layout.h"

namespace neap::controller {
namespace {

// One connection for each agent and each starting job.
constexpr std::size_t most_connections = 1 << 18;

// The head's agent enrols like any other, so it needs a binding too.
Result<> bind_head(LedgerFiles& files, const Spec& spec, const provider::NodeIdentity& self) {
  const auto* known = fleet::find_in(files.ledger().bindings, head_node);
  if (known != nullptr && known->instance == self.instance) return {};
  const NodeConfig config = config_of(spec, {.name = head_group, .role = Role::head, .machine = spec.head});
  return files.write({.bindings = {{.node = head_node,
                                    .instance = self.instance,
                                    .since = now(),
                                    .config = digest_of(config),
                                    .address = self.address,
                                    .machine = machine_digest(config),
                                    .group = head_group,
                                    .role = Role::head}}});
}

Result<> listen_for_hooks(net::Server& server, Roster& roster) {
  const Account slurm = NEAP_TRY(find_account("slurm"));
  NEAP_TRY(make_directory(Path(layout::hook_socket).parent_path(), 0700, slurm.ids));
  return server.listen_unix(layout::hook_socket, hook_endpoint(roster));
}

}  // namespace

Result<> run_controller() {
  raise_file_limit(most_connections);
  BootData boot = NEAP_TRY(decode<BootData>(NEAP_TRY(read_file(layout::boot_data))));
  const auto environment = NEAP_TRY(provider::open_node_environment(boot));
  const provider::NodeIdentity self = NEAP_TRY(environment->identity());
  provider::HeadView provider = NEAP_TRY(provider::open_head_view(boot));
  Wishes wishes(*provider.store, provider.pace);
  NEAP_TRY(wishes.refresh());
  NEAP_TRY(make_directory(layout::controller_state, 0700));
  const Secrets secrets = NEAP_TRY(load_or_make_secrets(layout::controller_state));
  LedgerFiles files = NEAP_TRY(LedgerFiles::open(layout::controller_state));
  NEAP_TRY(bind_head(files, wishes.desired().spec, self));
  const std::string program = NEAP_TRY(sha256_of_file(own_program));
  // Only where the head had to fetch the program do the nodes.
  boot = {.provider = boot.provider,
          .controller = self.address,
          .fingerprint = secrets.fingerprint.text(),
          .program = boot.program.empty() ? "" : program};

  Roster roster(secrets, std::move(files));
  Loop loop(wishes, roster, provider, *environment, NEAP_TRY(slurm::find_installation()), boot, program);
  NEAP_TRY(loop.heed());
  const std::jthread attendant([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) roster.attend(250ms);
  });
  net::Server server;
  NEAP_TRY(listen_for_hooks(server, roster));
  NEAP_TRY(server.listen_tls(self.address, layout::controller_port, secrets.authority, node_endpoint(roster)));
  // Any user could have taken the port, and that must not stop the cluster.
  const auto metered =
      server.listen_plain(Address("0.0.0.0"), layout::metrics_port, metrics_endpoint([&] { return loop.metrics(); }));
  if (!metered) log("no metrics: {}", metered.error().cause);
  if (!path_exists(layout::doorbell)) NEAP_TRY(write_atomically(layout::doorbell, "", {.mode = 0666}));
  if (read_file(layout::controller_fingerprint) != boot.fingerprint)
    NEAP_TRY(write_atomically(layout::controller_fingerprint, boot.fingerprint));
  while (true) {
    const Time began = now();
    const Duration pause = loop.pass();
    // However often it is woken, it leaves at least half of a processor to slurmctld.
    const Duration rest = std::clamp<Duration>(now() - began, 0s, 1s);
    std::this_thread::sleep_for(rest);
    roster.sleep_unless_woken(pause - rest);
  }
}

}  // namespace neap::controller
