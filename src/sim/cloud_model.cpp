#include "sim/cloud_model.h"

namespace neap::sim {
namespace {

using provider::InstanceState;

Failure throttled() { return fail("Throttling", "the rate is exceeded", "wait"); }

}  // namespace

Result<std::vector<provider::Instance>> CloudModel::list(std::span<const InstanceId> known) {
  if (mishaps_.strikes(Mishap::throttling, 3)) return throttled();
  if (mishaps_.strikes(Mishap::stale_listing, 2)) return last_listing_;
  std::vector<provider::Instance> listing;
  if (mishaps_.strikes(Mishap::empty_listing, 3)) return listing;
  for (const auto& [id, instance] : instances) listing.push_back(instance.listed);
  for (const auto& id : known) {
    if (const auto ended = ended_.find(id); ended != ended_.end()) listing.push_back(ended->second);
  }
  last_listing_ = listing;
  std::erase_if(listing, [&](const provider::Instance&) { return mishaps_.strikes(Mishap::partial_listing, 3); });
  for (auto& instance : listing) {
    if (mishaps_.strikes(Mishap::partial_listing, 4)) instance.address = {};
  }
  return listing;
}

ModelInstance& CloudModel::start(const GroupName& group, Time now) {
  const InstanceId id(fmt::format("i-{:04}", ++started));
  ModelInstance& instance = instances[id];
  instance.listed = {.id = id,
                     .group = group,
                     .address = Address(fmt::format("10.0.{}.{}", started / 250, started % 250)),
                     .launched = now};
  instance.boot_time = dice_.seconds(2, 20);
  instance.heard = now;
  return instance;
}

Result<provider::LaunchOutcome> CloudModel::launch(const provider::LaunchRequest& request, Time now) {
  if (mishaps_.strikes(Mishap::throttling, 3)) return throttled();
  const auto [entry, is_new] = outcomes_.try_emplace(request.token);
  provider::LaunchOutcome& outcome = entry->second;
  int count = is_new ? request.count : 0;
  if (is_new && mishaps_.strikes(Mishap::shortage, 2)) {
    count = dice_.between(0, request.count - 1);
    if (count < request.least && dice_.one_in(2)) count = 0;  // not every cloud can keep that promise
    outcome.refusal = Error{"no_capacity", "the zone has run out", "wait"};
  }
  if (is_new && !has_spot && !request.falls_back) {
    count = 0;
    outcome.refusal = Error{"no_capacity", "there are no Spot instances", "wait"};
  }
  for (; count > 0; --count) {
    ModelInstance& instance = start(request.group, now);
    instance.fell_back = request.falls_back;
    if (mishaps_.strikes(Mishap::failed_boot, 2)) instance.boot = ModelInstance::Boot::fails;
    if (mishaps_.strikes(Mishap::silent_boot, 5)) instance.boot = ModelInstance::Boot::never_reports;
    outcome.launched.push_back(instance.listed.id);
  }
  if (mishaps_.strikes(Mishap::lost_reply, 2)) return fail("unknown_outcome", "the connection was reset", "ask again");
  return outcome;
}

Result<> CloudModel::terminate(std::span<const InstanceId> ids, Time now) {
  if (mishaps_.strikes(Mishap::throttling, 3)) return throttled();
  for (const auto& id : ids) {
    const auto found = instances.find(id);
    if (found == instances.end() || found->second.listed.state == InstanceState::terminating) continue;
    found->second.listed.state = InstanceState::terminating;
    found->second.ends = now + dice_.seconds(0, 15);
  }
  if (mishaps_.strikes(Mishap::lost_reply, 2)) return fail("unknown_outcome", "the connection was reset", "ask again");
  return {};
}

void CloudModel::tick(Time now) {
  std::erase_if(instances, [&](const auto& each) {
    const auto& [id, instance] = each;
    if (instance.ends == Time() || now < instance.ends) return false;
    (ended_[id] = instance.listed).state = InstanceState::terminated;
    return true;
  });
}

}  // namespace neap::sim
