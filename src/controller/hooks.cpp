#include "controller/hooks.h"

#include <glob.h>
#include <unistd.h>

#include "base/log.h"
#include "base/process.h"
#include "base/text.h"
#include "net/client.h"
#include "protocol/layout.h"
#include "protocol/node_messages.h"

namespace neap::controller {
namespace {

// The controller answers by the boot timeout. This only ends a wait on one that hangs.
constexpr Duration longest_wait = 1h;

void tell_controller(std::string_view target, std::string body, Duration timeout) {
  net::Client controller(net::UnixServer{.socket = layout::hook_socket});
  // Without it Slurm is slower, but still right.
  std::ignore = controller.send({.target = std::string(target), .body = std::move(body)}, timeout);
}

// Slurm takes a prolog's name as a pattern, and runs its matches in reverse order.
std::vector<std::string> programs_matching(const std::string& pattern) {
  glob_t matches{};
  const bool plain = pattern.find_first_of("*?[") == std::string::npos;
  glob(pattern.c_str(), plain ? GLOB_NOCHECK : 0, nullptr, &matches);
  std::vector<std::string> programs;
  for (std::size_t i = matches.gl_pathc; i > 0; --i) programs.emplace_back(matches.gl_pathv[i - 1]);
  globfree(&matches);
  return programs;
}

int run_user_prologs() {
  const std::string patterns = read_file(layout::user_prologs).value_or("");
  for (const auto pattern : lines_of(patterns)) {
    for (const auto& program : programs_matching(std::string(pattern))) {
      // In our process group, which Slurm kills with the job.
      const auto child = spawn({.argv = {program}}, {.out = STDOUT_FILENO, .err = STDERR_FILENO, .own_session = false});
      if (!child) log("{}", child.error().cause);
      if (const int status = child ? wait_for(*child).status : 127; status != 0) return status;
    }
  }
  return 0;
}

}  // namespace

int run_prolog_hook() {
  if (const int status = run_user_prologs(); status != 0) return status;
  const JobStart start{.job = environment_variable("SLURM_JOB_ID").value_or(""),
                       .restarts = static_cast<int>(
                           parse_integer(environment_variable("SLURM_JOB_RESTART_COUNT").value_or("")).value_or(0)),
                       .nodes = environment_variable("SLURM_JOB_NODELIST").value_or("")};
  tell_controller(route::prolog, encode(start), longest_wait);
  return 0;
}

int run_power_hook() {
  tell_controller(route::wake, "", 5s);
  return 0;
}

}  // namespace neap::controller
