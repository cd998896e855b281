#include "controller/controller.h"

#include <sys/resource.h>

#include <thread>

#include "base/accounts.h"
#include "controller/endpoints.h"
#include "controller/loop.h"
#include "protocol/layout.h"

namespace neap::controller {
namespace {

// One connection for each agent and each starting job.
void raise_file_limit() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = std::min<rlim_t>(files.rlim_max, 1 << 18);
  setrlimit(RLIMIT_NOFILE, &files);
}

Result<Spec> read_spec(provider::ObjectStore& store) {
  const auto stored = NEAP_TRY(store.get(store_key::desired));
  if (!stored) return fail("no_spec", "the store holds no cluster file", "run neap up again");
  return NEAP_TRY(decode<Desired>(stored->content)).spec;
}

// The head's agent enrols like any other, so it needs a binding too.
Result<> bind_head(LedgerFiles& files, const Spec& spec, const provider::NodeIdentity& self) {
  const auto* known = fleet::find_in(files.ledger().bindings, head_node);
  if (known != nullptr && known->instance == self.instance) return {};
  return files.save(fleet::Binding{.node = head_node,
                                   .instance = self.instance,
                                   .since = now(),
                                   .config = digest_of(config_of(spec, groups_of(spec).front())),
                                   .address = self.address});
}

Result<> listen_for_hooks(net::Server& server, Roster& roster) {
  const Account slurm = NEAP_TRY(find_account("slurm"));
  NEAP_TRY(make_directory(Path(layout::hook_socket).parent_path(), 0700, slurm.ids));
  return server.listen_unix(layout::hook_socket, hook_endpoint(roster));
}

}  // namespace

Result<> run_controller() {
  raise_file_limit();
  BootData boot = NEAP_TRY(decode<BootData>(NEAP_TRY(read_file(layout::boot_data))));
  const provider::NodeIdentity self = NEAP_TRY(NEAP_TRY(provider::open_node_environment(boot))->identity());
  provider::HeadView provider = NEAP_TRY(provider::open_head_view(boot));
  const Spec spec = NEAP_TRY(read_spec(*provider.store));

  NEAP_TRY(make_directory(layout::controller_state, 0700));
  const Secrets secrets = NEAP_TRY(load_or_make_secrets(layout::controller_state));
  LedgerFiles files = NEAP_TRY(LedgerFiles::open(layout::controller_state));
  NEAP_TRY(bind_head(files, spec, self));
  boot = {.provider = boot.provider,
          .controller = self.address,
          .fingerprint = secrets.fingerprint.text(),
          .program = boot.program};

  Roster roster(spec, secrets, std::move(files));
  Loop loop(spec, roster, provider, NEAP_TRY(slurm::find_installation()), boot);
  net::Server server;
  NEAP_TRY(listen_for_hooks(server, roster));
  NEAP_TRY(server.listen_tls(self.address, layout::controller_port, secrets.authority, node_endpoint(roster)));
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
