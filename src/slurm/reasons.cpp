#include "slurm/reasons.h"

#include <algorithm>
#include <array>

namespace neap::slurm {
namespace {

constexpr std::string_view own_mark = "neap: ";
constexpr std::size_t kept_start = 180;
constexpr std::size_t kept_end = 220;

// A person may well write "Not responding to ping, see ticket", so these are matched whole.
constexpr auto slurms_reasons = std::to_array<std::string_view>(
    {"Not responding", "ResumeTimeout reached", "Node unexpectedly rebooted", "Kill task failed", "Prolog error",
     "Epilog error", "Prolog/Epilog failure", "Duplicate jobid", "SlurmdSpoolDir is full", "batch job complete failure",
     "Could not unpack gres data", "NO NETWORK ADDRESS FOUND", "CoreSpec differ", "reboot timed out", "Low CPUs",
     "Low RealMemory", "Low TmpDisk", "Low socket*core*thread count"});
constexpr auto slurms_openings = std::to_array<std::string_view>(
    {"Kill task failed (", "Low RealMemory (", "Low RealMemory, ", "Low CPUs, ", "Low socket*core*thread count, ",
     "Node unexpectedly rebooted ", "gres/gpu count ", "gres/gpu GRES "});
constexpr auto managers_openings = std::to_array<std::string_view>(
    {"(Code:", "GCP Error:", "Scheduler health check failed", "Static node maintenance:", "Failure when resuming nodes",
     "Instance stopped/deleted", "Preempted instance", "Node failing "});

bool opens_with_any(std::string_view text, const auto& openings) {
  return std::ranges::any_of(openings, [&](std::string_view opening) { return text.starts_with(opening); });
}

bool continues_a_character(char c) { return (static_cast<unsigned char>(c) & 0xC0) == 0x80; }

}  // namespace

Author author_of(std::string_view reason) {
  if (reason.starts_with(own_mark)) return Author::neap;
  if (reason.ends_with("reboot timed out")) return Author::slurm;
  if (reason == "POWER_DOWN_ASAP" || reason.starts_with("Reboot ASAP") || reason.starts_with("reboot "))
    return reason.ends_with("ASAP") || reason.ends_with("issued") || reason.ends_with("requested")
               ? Author::power_request
               : Author::person;
  if (std::ranges::count(slurms_reasons, reason) > 0 || opens_with_any(reason, slurms_openings)) return Author::slurm;
  return opens_with_any(reason, managers_openings) ? Author::other_manager : Author::person;
}

std::string own_reason(std::string_view text) {
  std::string reason(text);
  if (reason.size() > kept_start + kept_end) {
    std::size_t from = kept_start;
    std::size_t to = reason.size() - kept_end;
    while (from > 0 && continues_a_character(reason[from])) --from;
    while (to < reason.size() && continues_a_character(reason[to])) ++to;
    reason.replace(from, to - from, " ... ");
  }
  // sinfo prints a reason raw, and scontrol strips its quotes.
  std::ranges::replace_if(reason, [](unsigned char c) { return c < ' ' || c == '"'; }, ' ');
  return std::string(own_mark) + reason;
}

}  // namespace neap::slurm
