#include "agent/services.h"

#include <algorithm>

#include "base/text.h"
#include "protocol/layout.h"
#include "slurm/config.h"

namespace neap::agent {
namespace {

constexpr Duration start_timeout = 5min;
constexpr std::uintmax_t log_limit = std::uintmax_t{32} << 20;

}  // namespace

std::string complaint_in(std::string_view log) {
  const auto all = lines_of(last_lines(log, 40));
  std::vector<std::string_view> telling;
  for (const auto line : all) {
    if (line.contains("specified more than once")) continue;  // an override, and no fault
    const bool complains = line.contains("error") || line.contains("fatal") || line.contains("Error");
    if (complains && std::ranges::find(telling, line) == telling.end()) telling.push_back(line);
  }
  if (telling.empty()) telling = all;
  return fmt::format("{}",
                     fmt::join(telling.end() - std::min<std::ptrdiff_t>(std::ssize(telling), 4), telling.end(), "\n"));
}

Result<> start_and_await(Boot& boot, const provider::Service& service, const std::function<bool()>& works,
                         std::string fix) {
  NEAP_TRY(boot.environment.start_service(service));
  std::optional<Exit> exit;
  const Duration patience = std::min(start_timeout, boot.deadline.left());
  const bool settled = wait_until([&] { return works() || (exit = boot.environment.service_exit(service.name)); },
                                  Deadline(patience), 20ms);
  if (settled && !exit) return {};
  const std::string log = read_file(provider::log_of(service)).value_or("");
  boot.journal.say(fmt::format("the log of {} ends with:\n{}", service.name, last_lines(log, 40)));
  return fail(
      "boot_failed",
      exit ? fmt::format("{} exited with status {}: {}", service.name, exit->status, complaint_in(log))
           : fmt::format("{} did not start within {}: {}", service.name, format_duration(patience), complaint_in(log)),
      std::move(fix));
}

void trim_logs() {
  std::vector<Path> logs{slurm::slurmctld_log, slurm::slurmd_log};
  for (const auto& name : list_directory(layout::logs).value_or(std::vector<std::string>{})) {
    if (name.ends_with(".log")) logs.push_back(Path(layout::logs) / name);
  }
  for (const auto& log : logs) {
    std::error_code error;
    if (const auto size = file_size(log, error); error || size < log_limit) continue;
    // The daemons append, so they need not reopen it.
    copy_file(log, log.native() + ".1", std::filesystem::copy_options::overwrite_existing, error);
    resize_file(log, 0, error);
  }
}

}  // namespace neap::agent
