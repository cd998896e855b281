#include "controller/hooks.h"

#include "base/process.h"
#include "base/text.h"
#include "net/client.h"
#include "protocol/layout.h"
#include "protocol/node_messages.h"
#include "protocol/site_services.h"
#include "slurm/prologs.h"
#include "slurm/start_gate.h"

namespace neap::controller {
namespace {

// The controller answers by the boot timeout. This only ends a wait on one that hangs.
constexpr Duration longest_wait = 1h;
constexpr Duration longest_wait_for_accounting = 30s;

void tell_controller(std::string_view target, std::string body, Duration timeout) {
  net::Client controller(net::UnixServer{.socket = layout::hook_socket});
  // Without it Slurm is slower, but still right.
  std::ignore = controller.send({.target = std::string(target), .body = std::move(body)}, timeout);
}

}  // namespace

int run_prolog_hook() {
  wait_until([] { return !path_exists(accounting_is_near); }, Deadline(longest_wait_for_accounting), 100ms, 100ms);
  if (const int status = slurm::run_prologs_in(layout::user_prologs); status != 0) return status;
  const JobStart start{.job = environment_variable("SLURM_JOB_ID").value_or(""),
                       .restarts = static_cast<int>(
                           parse_integer(environment_variable("SLURM_JOB_RESTART_COUNT").value_or("")).value_or(0)),
                       .nodes = environment_variable("SLURM_JOB_NODELIST").value_or("")};
  tell_controller(route::prolog, encode(start), longest_wait);
  slurm::pass_start_gate();
  return 0;
}

int run_power_hook() {
  tell_controller(route::wake, "", 5s);
  return 0;
}

}  // namespace neap::controller
