#include "agent/services.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "protocol/layout.h"
#include "slurm/config.h"

namespace neap::agent {
namespace {

constexpr Duration start_timeout = 5min;
constexpr off_t log_limit = off_t{32} << 20;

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
                                  Deadline(patience), 100ms);
  if (settled && !exit) return {};
  const std::string log = read_file(provider::log_of(service)).value_or("");
  boot.journal.say(fmt::format("the log of {} ends with:\n{}", service.name, last_lines(log, 40)));
  return fail(
      "boot_failed",
      exit ? fmt::format("{} exited with status {}: {}", service.name, exit->status, complaint_in(log))
           : fmt::format("{} did not start within {}: {}", service.name, format_duration(patience), complaint_in(log)),
      std::move(fix));
}

// The daemons append, so they need not reopen it. What they add during the copy is copied too.
void trim_log(const Path& log, off_t limit) {
  const auto file = open_file(log, O_RDWR);
  struct stat info{};
  if (!file || fstat(file->get(), &info) != 0 || info.st_size < limit) return;
  if (const auto older = open_file(log.native() + ".1", O_WRONLY | O_CREAT | O_TRUNC, info.st_mode & 0777)) {
    // The count ends it under a writer that is as fast.
    for (int rounds = 0; rounds < 100 && sendfile(older->get(), file->get(), nullptr, info.st_size) > 0;) ++rounds;
  }
  std::ignore = ftruncate(file->get(), 0);
}

void trim_logs() {
  std::vector<Path> logs{slurm::slurmctld_log, slurm::slurmd_log, Path(layout::slurm_state) / "completed-jobs.txt"};
  for (const auto& name : list_directory(layout::logs).value_or(std::vector<std::string>{})) {
    if (name.ends_with(".log")) logs.push_back(Path(layout::logs) / name);
  }
  for (const auto& log : logs) trim_log(log, log_limit);
}

}  // namespace neap::agent
