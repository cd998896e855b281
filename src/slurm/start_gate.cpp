#include "slurm/start_gate.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "protocol/layout.h"
#include "slurm/commands.h"

namespace neap::slurm {
namespace {

// Only for an agent that hangs with the gate closed.
constexpr Duration longest_wait_to_pass = 2min;
constexpr Duration longest_wait_to_close = 5s;

// Only root and the Slurm user can open that folder, so no other user can hold jobs up.
Result<Fd> open_gate() { return open_file(Path(layout::hook_socket).parent_path(), O_RDONLY | O_DIRECTORY); }

bool try_lock(const Fd& gate, int kind) { return flock(gate.get(), kind | LOCK_NB) == 0; }

}  // namespace

void pass_start_gate() {
  const auto gate = open_gate();
  const auto is_open = [&] { return slurmctld_listens() && (!gate || try_lock(*gate, LOCK_SH)); };
  wait_until(is_open, Deadline(longest_wait_to_pass), 100ms);
  // The copy keeps the lock until the process has gone, so whoever closes the gate sees only prologs that wait.
  if (gate) std::ignore = dup(gate->get());
}

Result<Fd> close_start_gate() {
  Fd gate = NEAP_TRY(open_gate());
  if (wait_until([&] { return try_lock(gate, LOCK_EX); }, Deadline(longest_wait_to_close))) return gate;
  return fail("timeout", "another process keeps the lock on the folder of Slurm's hooks");
}

}  // namespace neap::slurm
