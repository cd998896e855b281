#include "provider/gcp/instances.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"
#include "provider/cloud/dates.h"
#include "provider/gcp/bucket_store.h"
#include "provider/gcp/fallback.h"
#include "provider/gcp/inventory.h"
#include "provider/gcp/making.h"

namespace neap::provider::gcp {
namespace {

constexpr Duration longest_deletion = 10min;
constexpr Duration longest_lag = 1min;
// Calls about single VMs, in one listing.
constexpr std::size_t most_at_a_time = 64;
// A whole VM, with its startup script, is twenty times the size.
constexpr auto fields =
    "nextPageToken,unreachables,items/*/warning/code,items/*/instances(name,zone,status,statusMessage,description,"
    "labels,labelFingerprint,creationTimestamp,lastStartTimestamp,networkInterfaces/networkIP)";

std::string zone_of(const InstanceId& id) { return std::string(split(id.text(), '.').back()); }

Instance to_instance(const Value& vm) {
  const Value& started = vm["lastStartTimestamp"].exists() ? vm["lastStartTimestamp"] : vm["creationTimestamp"];
  return {.id = InstanceId(id_of({.kind = kind::instance, .body = vm})),
          .group = GroupName(stamp_on(vm).value_or(Stamp{}).name),
          .state = is_running(vm["status"].text()) ? InstanceState::running : InstanceState::stopped,
          .address = Address(vm["networkInterfaces"].first()["networkIP"].text()),
          .launched = parse_timestamp(started.text()).value_or(now()),
          .reason = vm["statusMessage"].text()};
}

}  // namespace

void GoogleInstances::follow(const Desired& desired) {
  if (!desired_ || (desired.other && desired_->other != desired.other)) settled_ = Deadline(longest_lag);
  desired_ = desired;
}

Result<Value::List> GoogleInstances::list_machines() {
  std::set<std::string, std::less<>> zones;
  for (const Spec* spec :
       {desired_ ? &desired_->spec : nullptr, desired_ && desired_->other ? &*desired_->other : nullptr}) {
    for (const Group& group : spec != nullptr ? groups_of(*spec) : std::vector<Group>{})
      zones.insert(group.machine.gcp.zones.begin(), group.machine.gcp.zones.end());
  }
  Value::List machines = NEAP_TRY(site_.api->list_everywhere(
      site_.project, "instances", {{"filter", cluster_filter(site_.cluster)}, {"fields", fields}},
      [&](std::string_view place) { return zones.empty() || zones.contains(place); }));
  std::erase_if(machines, [&](const Value& vm) {
    return !site_.owns(vm) || stamp_on(vm).value_or(Stamp{}).name.starts_with(nfs_prefix);
  });
  return machines;
}

// A listing may lag, and someone may have removed a VM's labels. Only a call for the VM itself proves that it is gone.
Result<> GoogleInstances::add_unlisted(const std::set<InstanceId>& unlisted, std::vector<Instance>& instances) {
  std::erase_if(gone_, [&](const InstanceId& id) { return !unlisted.contains(id); });
  std::vector<InstanceId> doubtful;
  for (const auto& id : unlisted) {
    if (deleting_.contains(id)) gone_.insert(id);
    if (!gone_.contains(id) && doubtful.size() < most_at_a_time) doubtful.push_back(id);
  }
  std::vector<Result<Value>> replies(doubtful.size());
  NEAP_TRY(for_each_in_parallel(doubtful.size(), [&](std::size_t i) {
    return or_missing(replies[i] = site_.api->get(instance_link(site_.project, doubtful[i])));
  }));
  for (std::size_t i = 0; i < doubtful.size(); ++i) {
    if (replies[i]) {
      instances.push_back(to_instance(*replies[i]));
    } else {
      gone_.insert(doubtful[i]);
    }
  }
  for (const auto& id : gone_)
    instances.push_back({.id = id, .state = InstanceState::terminated, .reason = "it was deleted"});
  return {};
}

// Only an operation of Google's own tells a preemption from any other end.
void GoogleInstances::explain_ends(std::vector<Instance>& instances) {
  std::map<std::string, std::set<std::string>> preempted;  // by zone
  std::map<InstanceId, bool> explained;
  for (Instance& each : instances) {
    if (each.state == InstanceState::running || each.state == InstanceState::terminating || each.group == head_group)
      continue;
    const auto earlier = was_preempted_.find(each.id);
    if (earlier == was_preempted_.end() && deleting_.contains(each.id)) continue;
    const std::string zone = zone_of(each.id);
    if (earlier == was_preempted_.end() && preempted.try_emplace(zone).second) {
      const auto operations =
          site_.api->list({.path = site_.link(fmt::format("zones/{}/operations", zone)),
                           .query = {{"filter", R"(operationType = "compute.instances.preempted")"}}});
      for (const Value& operation : operations.value_or(Value::List{}))
        preempted[zone].insert(link_of(operation["targetLink"].text()));
    }
    each.reclaimed = explained[each.id] = earlier != was_preempted_.end()
                                              ? earlier->second
                                              : preempted[zone].contains(instance_link(site_.project, each.id));
    if (each.reclaimed) each.reason = "Google preempted it";
  }
  was_preempted_ = std::move(explained);
}

// A failure is mended by the next listing.
void GoogleInstances::relabel(const Value::List& machines) {
  if (!desired_) return;
  std::map<std::string, Labels> wanted;
  for (const Group& group : groups_of(desired_->spec)) {
    if (group.role != Role::head) wanted[group.name.text()] = node_labels(site_.cluster, group);
  }
  std::vector<Call> calls;
  for (const Value& vm : machines) {
    const auto labels = wanted.find(stamp_on(vm).value_or(Stamp{}).name);
    if (labels == wanted.end() || vm["status"].text() != "RUNNING" || calls.size() == most_at_a_time ||
        vm["labels"][label::digest].text() == labels->second[label::digest])
      continue;
    calls.push_back({.method = "POST",
                     .path = instance_link(site_.project, to_instance(vm).id) + "/setLabels",
                     .body = object({{"labels", keeping_googles(labels->second, vm["labels"])},
                                     {"labelFingerprint", vm["labelFingerprint"]}})});
  }
  std::ignore =
      for_each_in_parallel(calls.size(), [&](std::size_t i) { return or_missing(site_.api->call(calls[i])); });
}

Result<std::vector<Instance>> GoogleInstances::list(std::span<const InstanceId> known) {
  const Value::List machines = NEAP_TRY(list_machines());
  std::erase_if(deleting_, [](const auto& entry) { return entry.second.passed(); });
  std::set<InstanceId> unlisted(known.begin(), known.end());
  std::vector<Instance> instances;
  for (const Value& vm : machines) {
    Instance& instance = instances.emplace_back(to_instance(vm));
    if (deleting_.contains(instance.id)) instance.state = InstanceState::terminating;
    unlisted.erase(instance.id);
  }
  NEAP_TRY(add_unlisted(unlisted, instances));
  explain_ends(instances);
  relabel(machines);
  return instances;
}

Result<Batch> GoogleInstances::batch_for(const LaunchRequest& request) {
  const Desired desired =
      desired_
          ? *desired_
          : NEAP_TRY(decode<Desired>(NEAP_TRY(BucketStore(site_).get(store_key::desired)).value_or(Object{}).content));
  const Spec& spec = request.of_other && desired.other ? *desired.other : desired.spec;
  for (const Group& group : groups_of(spec)) {
    if (group.name == request.group)
      return Batch{request, spec, group, template_of(desired, spec, request.falls_back ? on_demand(group) : group),
                   desired.incarnation};
  }
  return fail("no_such_group", fmt::format("the cluster has no {}", request.group), "run neap up again");
}

// Google takes from ten seconds to minutes over a batch, and the controller has other work meanwhile.
Result<LaunchOutcome> GoogleInstances::launch(const LaunchRequest& request) {
  const bool is_new = !launches_.contains(request.token);
  if (is_new) {
    auto batch = batch_for(request);
    if (failed_with(batch, {"no_such_group"})) return LaunchOutcome{.refusal = batch.error()};
    launches_[request.token] = std::async(std::launch::async, launch_batch, site_, NEAP_TRY(std::move(batch)));
  }
  if (launches_[request.token].wait_for(is_new ? patience_ : 0ms) != std::future_status::ready)
    return fail("not_ready", "Google is still making the VMs", "wait");
  LaunchOutcome outcome = NEAP_TRY(launches_.extract(request.token).mapped().get());
  if (!outcome.refusal || outcome.refusal->code != "denied") return outcome;
  if (outcome.launched.empty() && !settled_.passed())
    return fail("not_ready", outcome.refusal->cause, "wait: Google takes a moment to learn of a new right");
  outcome.refusal->code = "launch_refused";
  return outcome;
}

// Google has no call that deletes several.
Result<> GoogleInstances::terminate(std::span<const InstanceId> ids) {
  std::vector<Result<>> outcomes(ids.size(), fail("not_ready", "it was not tried"));
  const auto all = for_each_in_parallel(ids.size(), [&](std::size_t i) -> Result<> {
    if (!ids[i].text().contains('.')) return outcomes[i] = {};  // no VM has such an id
    const Call call{.method = "DELETE", .path = instance_link(site_.project, ids[i])};
    outcomes[i] = or_missing(persist([&] { return site_.api->call(call); },
                                     [](const Error& error) { return error.code == "not_ready"; }, patience_));
    // It is busy, and the next listing shows that it is still to be deleted.
    return failed_with(outcomes[i], {"not_ready"}) ? Result<>{} : outcomes[i];
  });
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (outcomes[i]) deleting_.insert_or_assign(ids[i], Deadline(longest_deletion));
  }
  return all;
}

Result<std::string> GoogleInstances::console_output(const InstanceId& id) {
  return NEAP_TRY(site_.api->get(instance_link(site_.project, id) + "/serialPort"))["contents"].text();
}

}  // namespace neap::provider::gcp
