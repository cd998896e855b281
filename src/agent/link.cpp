#include "agent/link.h"

#include "agent/enrolment.h"
#include "agent/managed_block.h"
#include "base/log.h"

namespace neap::agent {

Link::Link(net::PinnedServer controller, const Journal& journal)
    : controller_(std::move(controller)),
      journal_(journal),
      thread_([this](const std::stop_token& stop) { follow(stop); }) {}

Result<Assignment> Link::await_assignment(Deadline deadline) {
  std::unique_lock lock(mutex_);
  if (assigned_.wait_for(lock, deadline.left(), [&] { return assignment_.has_value(); })) return *assignment_;
  return Failure(last_error_);
}

bool Link::has_lost_the_head() const {
  const std::scoped_lock lock(mutex_);
  return patience_.passed();
}

void Link::follow(const std::stop_token& stop) {
  const auto watched = [&] {
    const auto outcome = watch_once();
    const std::scoped_lock lock(mutex_);
    if (outcome) patience_ = Deadline(longest_silence);
    if (!outcome && outcome.error() != last_error_) {
      log("{}", outcome.error().cause);
      last_error_ = outcome.error();
    }
    return outcome || stop.stop_requested();
  };
  while (!stop.stop_requested()) wait_until(watched, Deadline(24h), 2s);
}

Result<> Link::watch_once() {
  // Only this thread writes the assignment, so it may read it unlocked.
  const Watch watch{
      .state = journal_.state(), .hosts = cursor_, .config_digest = assignment_ ? assignment_->digest : ""};
  Update update = NEAP_TRY(decode<Update>(NEAP_TRY(ask(controller_, route::watch, encode(watch), watch_period + 15s))));
  if (update.assignment && update.assignment->config.role == Role::head) {
    // slurmctld stalls for 10 s on each name that does not resolve.
    always_resolved_.clear();
    for (const auto& each : ranges_in(update.assignment->config.scheduling)) {
      for (auto& node : names_in(*each.range)) always_resolved_.push_back(std::move(node));
    }
  }
  if (update.assignment) with_cloud_names_ = update.assignment->config.keeps_cloud_host_names;
  if (update.hosts.complete) addresses_.clear();
  for (auto& [node, address] : update.hosts.addresses) addresses_[node] = std::move(address);
  std::erase_if(addresses_, [](const auto& entry) { return entry.second.empty(); });
  // Also without news, to undo any other writer. First in the file, so that ours are the lines that count.
  NEAP_TRY(keep_block("/etc/hosts", hosts_block(addresses_, always_resolved_, with_cloud_names_), Position::first));
  cursor_ = update.hosts.reaches;
  if (update.assignment) {
    const std::scoped_lock lock(mutex_);
    assignment_ = std::move(update.assignment);
    assigned_.notify_all();
  }
  return {};
}

}  // namespace neap::agent
