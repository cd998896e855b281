#include "agent/journal.h"

#include <sys/stat.h>
#include <unistd.h>

#include "agent/enrolment.h"
#include "base/log.h"

namespace neap::agent {

Journal::Journal(Fd log) : log_(std::move(log)), sent_(log_size()) {}

void Journal::amend(const std::function<void(AgentState&)>& change) {
  const std::scoped_lock lock(mutex_);
  // From the clock, so that it also rises across a restart of the agent or the node.
  const std::int64_t sequence = std::max(state_.sequence + 1, now().time_since_epoch().count() * 1000);
  change(state_);
  state_.sequence = sequence;
}

void Journal::set(Phase phase, std::string step, std::optional<Error> failure) {
  amend([&](AgentState& state) {
    state.phase = phase;
    state.step = std::move(step);
    state.failure = std::move(failure);
  });
}

AgentState Journal::state() const {
  const std::scoped_lock lock(mutex_);
  return state_;
}

void Journal::restore(const AgentState& state) {
  amend([&](AgentState& own) { own = state; });
}

void Journal::begin(std::string step) {
  say("step " + step);
  set(Phase::booting, std::move(step), std::nullopt);
  flush();
}

void Journal::finish() {
  say("ready");
  set(Phase::ready, "", std::nullopt);
  wait_until([&] { return flush(); }, Deadline(10min), 2s);
}

void Journal::fail(const Error& failure) {
  say(fmt::format("{}\n  fix: {}", failure.cause, failure.fix));
  log_line(std::string(console_failure_mark) + encode(failure));
  set(Phase::failed, state().step, failure);
  if (controller_) wait_until([&] { return flush(); }, Deadline(10min), 2s);
}

void Journal::say(std::string_view line) {
  log_line(line);
  std::ignore = write_all(log_.get(), fmt::format("{} {}\n", format_time(now()), line), "the boot log");
}

off_t Journal::log_size() const {
  struct stat info{};
  return fstat(log_.get(), &info) == 0 ? info.st_size : 0;
}

std::string Journal::log_between(off_t begin, off_t end) const { return read_tail(log_, begin, end, boot_log_limit); }

bool Journal::flush() {
  if (!controller_) return false;
  const off_t size = log_size();
  if (!ask(*controller_, route::report, encode(Report{.state = state(), .log = log_between(sent_, size)}), 10s)) {
    return false;
  }
  sent_ = size;
  return true;
}

}  // namespace neap::agent
