#include "agent/journal.h"

#include <sys/stat.h>
#include <unistd.h>

#include "agent/enrolment.h"
#include "base/log.h"

namespace neap::agent {

Journal::Journal(Fd log) : log_(std::move(log)), sent_(log_size()) {}

void Journal::set(Phase phase, std::string step, std::optional<Error> failure) {
  const std::scoped_lock lock(mutex_);
  // From the clock, so that it also rises across a restart of the agent or the node.
  const std::int64_t sequence = std::max(state_.sequence + 1, now().time_since_epoch().count() * 1000);
  state_ = {.sequence = sequence, .phase = phase, .step = std::move(step), .failure = std::move(failure)};
}

AgentState Journal::state() const {
  const std::scoped_lock lock(mutex_);
  return state_;
}

void Journal::restore(const AgentState& state) { set(state.phase, state.step, state.failure); }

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

std::string Journal::log_between(off_t begin, off_t end) const {
  std::string text(std::clamp<off_t>(end - begin, 0, boot_log_limit), '\0');
  const auto got = pread(log_.get(), text.data(), text.size(), end - static_cast<off_t>(text.size()));
  text.resize(std::max<ssize_t>(got, 0));
  return text;
}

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
