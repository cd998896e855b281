#include "agent/link.h"

#include <algorithm>

#include "agent/enrolment.h"
#include "agent/managed_block.h"
#include "base/log.h"

namespace neap::agent {

Link::Link(net::PinnedServer controller, const Journal& journal, std::optional<Assignment> has)
    : controller_(std::move(controller)), journal_(journal) {
  if (has) note(*has);
  thread_ = std::jthread([this](const std::stop_token& stop) { follow(stop); });
}

Result<Assignment> Link::await_assignment(Deadline deadline) {
  std::unique_lock lock(mutex_);
  if (assigned_.wait_for(lock, deadline.left(), [&] { return news_.assignment.has_value(); }))
    return *std::exchange(news_.assignment, std::nullopt);
  return Failure(last_error_);
}

Link::News Link::await_news(Deadline deadline) {
  std::unique_lock lock(mutex_);
  assigned_.wait_for(lock, deadline.left(), [&] { return news_.assignment || news_.orders; });
  return std::exchange(news_, {});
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

// slurmctld stalls for 10 s on each name that does not resolve. None is forgotten, as it may still have the old ones.
void Link::learn_names(const Scheduling& scheduling) {
  for (const auto& each : ranges_in(scheduling))
    std::ranges::move(names_in(*each.range), std::back_inserter(always_resolved_));
  std::ranges::sort(always_resolved_);
  always_resolved_.erase(std::ranges::unique(always_resolved_).begin(), always_resolved_.end());
}

void Link::note(const Assignment& assignment) {
  if (assignment.config.role == Role::head) learn_names(assignment.config.scheduling);
  with_cloud_names_ = assignment.config.keeps_cloud_host_names;
  head_alias_ = assignment.config.scheduling.controller_name;
  config_digest_ = assignment.digest;
}

Result<> Link::watch_once() {
  const Watch watch{
      .state = journal_.state(), .hosts = cursor_, .config_digest = config_digest_, .orders = orders_stamp_};
  Update update = NEAP_TRY(decode<Update>(NEAP_TRY(ask(controller_, route::watch, encode(watch), watch_period + 15s))));
  if (update.assignment) note(*update.assignment);
  if (update.orders && update.orders->trial) learn_names(update.orders->trial->scheduling);
  if (update.hosts.complete) addresses_.clear();
  for (auto& [node, address] : update.hosts.addresses) addresses_[node] = std::move(address);
  std::erase_if(addresses_, [](const auto& entry) { return entry.second.empty(); });
  // Also without news, to undo any other writer. First in the file, so that ours are the lines that count.
  const auto written = keep_block(
      "/etc/hosts", hosts_block(addresses_, always_resolved_, with_cloud_names_, head_alias_), Position::first);
  if (!written) {
    config_digest_ = watch.config_digest;  // so that it comes again
    return written;
  }
  cursor_ = update.hosts.reaches;
  if (update.orders) orders_stamp_ = update.orders->stamp;

  const std::scoped_lock lock(mutex_);
  if (update.assignment) news_.assignment = std::move(update.assignment);
  if (update.orders) news_.orders = std::move(update.orders);
  assigned_.notify_all();
  return {};
}

}  // namespace neap::agent
