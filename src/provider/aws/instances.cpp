#include "provider/aws/instances.h"

#include <algorithm>
#include <set>

#include "base/digest.h"
#include "net/encoding.h"
#include "provider/aws/bucket_store.h"
#include "provider/aws/marks.h"
#include "provider/aws/node/user_data.h"
#include "provider/cloud/dates.h"

namespace neap::provider::aws {
namespace {

// EC2 forgets an instance an hour after its end, and may take minutes to learn of a new one.
constexpr Duration denial_means_gone = 10min;
constexpr Duration longest_lag = 1min;

// Whether EC2 may have launched something all the same, or would if asked again.
bool is_unsettled(const Error& error) {
  constexpr auto codes = std::to_array<std::string_view>(
      {"unknown_outcome", "unreachable", "no_credentials", "RequestLimitExceeded", "Throttling", "SlowDown"});
  return std::ranges::count(codes, error.code) > 0;
}

// What EC2 says of a template, group, profile or right that is too new for it.
bool may_be_lag(std::string_view complaint) {
  return complaint.contains("NotFound") || complaint.contains("UnauthorizedOperation") ||
         complaint.contains("Invalid IAM Instance Profile");
}

Error refusal_for(const std::string& code, std::string cause) {
  if (code.ends_with("LimitExceeded") || code.ends_with("CountExceeded")) {
    return {"quota", std::move(cause), "ask AWS for a higher quota, or lower MaxCount"};
  }
  if (code.contains("Capacity") || code.starts_with("Insufficient") || code == "SpotMaxPriceTooLow" ||
      code == "Unsupported") {
    return {"no_capacity", std::move(cause), "wait, or give the queue more instance types or subnets"};
  }
  return {"launch_refused", std::move(cause), "mend what EC2 reports; neap keeps trying"};
}

}  // namespace

Instance to_instance(const Xml& item) {
  Tags tags = read_tags(item["tagSet"]);
  return {.id = InstanceId(item["instanceId"].text),
          .group = GroupName(tags[mark::name]),
          .state = state_of(item),
          .address = Address(item["privateIpAddress"].text),
          .launched = parse_timestamp(item["launchTime"].text).value_or(now()),
          .reason = item["stateReason"]["message"].text,
          .reclaimed = item["stateReason"]["code"].text.starts_with("Server.SpotInstance"),
          .type = item["instanceType"].text,
          .public_address = Address(item["ipAddress"].text)};
}

Site::Filters live_and_marked(const Site& site) {
  Site::Filters filters = site.marked();
  filters["instance-state-name"] = {"pending", "running", "stopping", "stopped"};
  return filters;
}

InstanceState state_of(const Xml& instance) {
  const std::string& state = instance["instanceState"]["name"].text;
  if (state == "terminated") return InstanceState::terminated;
  if (state == "shutting-down") return InstanceState::terminating;
  return state == "stopping" || state == "stopped" ? InstanceState::stopped : InstanceState::running;
}

Result<std::vector<Xml>> describe_instances(const Site& site, const Site::Filters& filters) {
  std::vector<Xml> instances;
  for (Xml& reservation :
       NEAP_TRY(site.describe("DescribeInstances", "reservationSet", filters, {{"MaxResults", "1000"}}))) {
    for (Xml& member : reservation.children) {
      if (member.name == "instancesSet") std::ranges::move(member.children, std::back_inserter(instances));
    }
  }
  return instances;
}

Result<> terminate_instances(const Site& site, const std::vector<std::string>& ids) {
  return for_all_that_exist(site, "TerminateInstances", "InstanceId", ids);
}

Result<Xml> describe_template(const Site& site, const std::string& name) {
  const auto found =
      NEAP_TRY(site.describe("DescribeLaunchTemplates", "launchTemplates", {{"launch-template-name", {name}}}));
  if (found.empty())
    return fail("InvalidLaunchTemplateName.NotFound", fmt::format("the launch template {} is gone", name),
                "run neap up again");
  return found[0];
}

Result<std::vector<Instance>> Ec2Instances::list(std::span<const InstanceId> known) {
  std::vector<Instance> instances;
  std::set<InstanceId> unseen(known.begin(), known.end());
  for (const Xml& item : NEAP_TRY(describe_instances(site_, site_.marked()))) {
    if (to_found(site_.cluster, kind::instance, "", read_tags(item["tagSet"])))
      unseen.erase(instances.emplace_back(to_instance(item)).id);
  }
  // Tags lag behind their instance, and someone may have removed them.
  std::vector<std::string> ids;
  ids.reserve(unseen.size());
  for (const auto& id : unseen) ids.push_back(id.text());
  for (const auto& batch : batches_of(ids, 200)) {
    for (const Xml& item : NEAP_TRY(describe_instances(site_, {{"instance-id", batch}})))
      unseen.erase(instances.emplace_back(to_instance(item)).id);
  }
  std::erase_if(missing_, [&](const auto& entry) { return !unseen.contains(entry.first); });
  for (const auto& id : unseen) {
    if (missing_.try_emplace(id, denial_means_gone).first->second.passed()) {
      instances.push_back(
          {.id = id, .state = InstanceState::terminated, .reason = "EC2 no longer knows it", .presumed = true});
    }
  }
  if (desired_) checks_.examine(site_, instances);  // only a controller follows one, and acts on them
  return instances;
}

std::vector<Finding> Ec2Instances::blind_spots() {
  std::vector<Finding> findings;
  for (const auto& [what, failure] :
       {std::pair("EC2's status checks", checks_.failure()), std::pair("its Capacity Blocks", blocks_.failure())}) {
    if (!failure) continue;
    findings.push_back({"blind_spot", Severity::warning,
                        fmt::format("the controller cannot read {}: {}", what, failure->cause), failure->fix});
  }
  return findings;
}

Parameters fleet_request(const Desired& desired, const Group& group, const LaunchRequest& request,
                         const Parameters& version) {
  AwsMachine machine = group.machine.aws;
  if (request.falls_back) {
    machine.spot = false;
    machine.allocation = machine.allocation.ends_with("prioritized") ? "prioritized" : "lowest-price";
  }
  Parameters parameters{
      {"Type", "instant"},
      {"ClientToken", request.token},
      {"TargetCapacitySpecification.TotalTargetCapacity", std::to_string(request.count)},
      {"TargetCapacitySpecification.DefaultTargetCapacityType", machine.spot ? "spot" : "on-demand"},
      {machine.spot ? "SpotOptions.AllocationStrategy" : "OnDemandOptions.AllocationStrategy", machine.allocation}};
  if (machine.reservation != AwsReservation{})
    parameters["OnDemandOptions.CapacityReservationOptions.UsageStrategy"] = "use-capacity-reservations-first";
  if (machine.reservation.is_block) {
    parameters["TargetCapacitySpecification.DefaultTargetCapacityType"] = "capacity-block";
    parameters.erase("OnDemandOptions.AllocationStrategy");
  }
  // EC2 takes a minimum only for one type or one zone. With several of both, having them all to fall back on is better.
  const bool has_one_type = group.machine.instance_types.size() == 1;
  if (const int least = std::min({request.least, request.count, 1000});
      least > 1 && (has_one_type || machine.subnets.size() == 1)) {
    add_members(parameters, machine.spot ? "SpotOptions" : "OnDemandOptions",
                {{"MinTargetCapacity", std::to_string(least)},
                 {has_one_type ? "SingleInstanceType" : "SingleAvailabilityZone", "true"}});
  }
  add_members(parameters, "LaunchTemplateConfigs.1.LaunchTemplateSpecification", version);
  int number = 0;
  for (const auto& type : group.machine.instance_types) {
    for (const auto& subnet : machine.subnets) {
      Parameters pool{{"InstanceType", type}, {"SubnetId", subnet}};
      if (machine.allocation.ends_with("prioritized")) pool["Priority"] = std::to_string(number);
      if (machine.spot && !machine.spot_price.empty()) pool["MaxPrice"] = machine.spot_price;
      add_members(parameters, fmt::format("LaunchTemplateConfigs.1.Overrides.{}", ++number), pool);
    }
  }
  Tags tags = marked_tags(machine.tags, desired, group.name.text());
  tags[mark::launch] = request.token;
  add_tag_specifications(parameters, {{"instance", tags}});
  return parameters;
}

// A fleet answers 200 whatever it could not launch.
LaunchOutcome fleet_outcome(const Xml& reply, int count) {
  LaunchOutcome outcome;
  for (const Xml& pool : reply["fleetInstanceSet"].children) {
    for (const Xml& id : pool["instanceIds"].children) outcome.launched.emplace_back(id.text);
  }
  std::ranges::sort(outcome.launched);
  if (std::ssize(outcome.launched) >= count) return outcome;
  // A pool that only fell short of the minimum with the others does not tell why.
  const auto& errors = reply["errorSet"].children;
  const auto telling =
      std::ranges::find_if(errors, [](const Xml& each) { return each["errorCode"].text != "UnfulfillableCapacity"; });
  const Xml& error = telling != errors.end() ? *telling : reply["errorSet"]["item"];
  const std::string code = error.exists() ? error["errorCode"].text : "UnfulfillableCapacity";
  outcome.refusal = refusal_for(code, fmt::format("EC2 could not launch it: {}: {}", code, error["errorMessage"].text));
  return outcome;
}

void Ec2Instances::follow(const Desired& desired) {
  if (!desired_ || desired_->spec != desired.spec || desired_->other != desired.other) {
    versions_.clear();  // a template of the same name may have been made anew
    if (desired.other) settled_ = Deadline(longest_lag);
  }
  if (desired_ != desired) blocks_.follow(desired.spec);
  desired_ = desired;
}

Result<Parameters> Ec2Instances::template_version(const SpecGroup& each, BootData boot) {
  const std::string name = template_name(*desired_, each);
  boot.proxy = each.group.machine.aws.proxy;
  Parameters data{{"UserData", net::base64_encode(node_user_data(boot))}};
  add_tag_specifications(data, launch_tags(*desired_, each.group));
  std::string key = name;
  for (const auto& [member, value] : data) key = sha256_hex(fmt::format("{} {}={}", key, member, value));
  if (const auto known = versions_.find(key); known != versions_.end()) return known->second;
  const std::string id = NEAP_TRY(describe_template(site_, name))["launchTemplateId"].text;
  Parameters parameters{{"LaunchTemplateId", id}, {"SourceVersion", "1"}, {"ClientToken", sha256_hex(id + key)}};
  add_members(parameters, "LaunchTemplateData", data);
  const Xml made = NEAP_TRY(site_.ec2("CreateLaunchTemplateVersion", parameters));
  return versions_[key] = {{"LaunchTemplateId", id}, {"Version", made["launchTemplateVersion"]["versionNumber"].text}};
}

Result<LaunchOutcome> Ec2Instances::launch_fleet(const LaunchRequest& request) {
  if (!desired_)
    follow(NEAP_TRY(decode<Desired>(NEAP_TRY(BucketStore(site_).get(store_key::desired)).value_or(Object{}).content)));
  const Spec* spec = request.of_other && desired_->other ? &*desired_->other : &desired_->spec;
  const auto groups = groups_of(*spec);
  const auto group = std::ranges::find(groups, request.group, &Group::name);
  if (group == groups.end())
    return fail("no_such_group", fmt::format("the cluster has no {}", request.group), "run neap up again");
  const Parameters version = NEAP_TRY(template_version({spec, *group}, request.boot));
  Parameters parameters = fleet_request(*desired_, *group, request, version);
  // EC2 repeats even a refusal for its token. A controller that starts anew goes through the same series.
  if (const auto earlier = false_starts_.find(request.token); earlier != false_starts_.end())
    parameters["ClientToken"] = sha256_hex(fmt::format("{} {}", request.token, earlier->second));
  const auto reply = site_.ec2("CreateFleet", parameters);
  if (!failed_with(reply, {"IdempotentParameterMismatch"})) return fleet_outcome(NEAP_TRY(reply), request.count);
  // The first request had another version of the template. Its instances carry the token.
  LaunchOutcome outcome;
  for (const Xml& item :
       NEAP_TRY(describe_instances(site_, {{fmt::format("tag:{}", mark::launch), {request.token}}}))) {
    outcome.launched.emplace_back(item["instanceId"].text);
  }
  return outcome;
}

Result<LaunchOutcome> Ec2Instances::launch(const LaunchRequest& request) {
  const auto answer = launch_fleet(request);
  if (!answer && is_unsettled(answer.error())) return Failure(answer.error());
  if (!answer) versions_.clear();  // the template may have been made anew
  LaunchOutcome outcome =
      answer ? *answer : LaunchOutcome{.refusal = refusal_for(answer.error().code, answer.error().cause)};
  if (outcome.launched.empty() && outcome.refusal && !settled_.passed() &&
      may_be_lag(answer ? outcome.refusal->cause : answer.error().code)) {
    if (answer) ++false_starts_[request.token];
    return fail("not_ready", outcome.refusal->cause, "wait: AWS takes a moment to learn of a change");
  }
  return outcome;
}

Result<> Ec2Instances::terminate(std::span<const InstanceId> ids) {
  std::vector<std::string> texts;
  for (const auto& id : ids) texts.push_back(id.text());
  return terminate_instances(site_, texts);
}

Result<std::string> Ec2Instances::console_output(const InstanceId& id) {
  // Only Nitro instances can give their latest output.
  auto reply = site_.ec2("GetConsoleOutput", {{"InstanceId", id.text()}, {"Latest", "true"}});
  if (failed_with(reply, {"UnsupportedOperation"})) reply = site_.ec2("GetConsoleOutput", {{"InstanceId", id.text()}});
  return net::base64_decode(NEAP_TRY(reply)["output"].text).value_or("");
}

}  // namespace neap::provider::aws
