#include "provider/aws/status_checks.h"

#include "provider/aws/client/haste.h"
#include "provider/cloud/dates.h"

namespace neap::provider::aws {
namespace {

constexpr Duration period_per_page = 2min;
// A reboot fails the checks for a minute or two.
constexpr Duration passing_impairment = 3min;
constexpr std::size_t most_named_instances = 100;
constexpr std::size_t statuses_on_a_page = 1000;

bool has_long_failed(const Xml& check, Time now) {
  return check["status"].text == "impaired" && std::ranges::any_of(check["details"].children, [&](const Xml& detail) {
           const auto since = parse_timestamp(detail["impairedSince"].text);
           return detail["status"].text == "failed" && since && now - *since >= passing_impairment;
         });
}

}  // namespace

std::optional<Error> ailment_of(const Xml& status, Time now) {
  const std::string replaced = "nothing: it takes no new work, and is replaced when it has none";
  if (has_long_failed(status["systemStatus"], now))
    return Error{"node_impaired", "its host fails EC2's system status check", replaced};
  if (has_long_failed(status["attachedEbsStatus"], now))
    return Error{"node_impaired", "a volume of it fails EC2's EBS status check", replaced};
  for (const Xml& event : status["eventsSet"].children) {
    // EC2 goes on listing these for days.
    const std::string& description = event["description"].text;
    if (description.starts_with("[Completed]") || description.starts_with("[Canceled]")) continue;
    const auto start = parse_timestamp(event["notBefore"].text);
    return Error{
        "node_maintenance",
        fmt::format("EC2 has scheduled {} for it{}", event["code"].text, start ? ", from " + format_time(*start) : ""),
        replaced};
  }
  if (has_long_failed(status["instanceStatus"], now))
    return Error{"node_unreachable", "it fails EC2's instance status check", replaced};
  return std::nullopt;
}

void StatusWatch::examine(const Site& site, std::vector<Instance>& instances) {
  std::vector<std::string> ids;
  for (const Instance& instance : instances) {
    if (instance.state == InstanceState::running) ids.push_back(instance.id.text());
  }
  if (!ids.empty() && next_look_.passed()) {
    // The call has no filter for tags, so many instances are cheaper to find among all the account's.
    Parameters parameters{{"MaxResults", std::to_string(statuses_on_a_page)}};
    if (ids.size() <= most_named_instances) add_list(parameters = {}, "InstanceId", ids);
    const client::Haste haste;  // launches wait for this pass
    const auto statuses = site.describe("DescribeInstanceStatus", "instanceStatusSet", {}, parameters);
    const auto pages = static_cast<int>(statuses ? statuses->size() / statuses_on_a_page : 0) + 1;
    next_look_ = Deadline(period_per_page * pages);
    // One that was only just launched may be unknown to it.
    failure_ = statuses || is_missing(statuses.error()) ? std::nullopt : std::optional(statuses.error());
    if (statuses) {
      ailments_.clear();
      for (const Xml& status : *statuses) {
        if (auto ailment = ailment_of(status, now())) ailments_[InstanceId(status["instanceId"].text)] = *ailment;
      }
    }
  }
  for (Instance& instance : instances) {
    if (const auto found = ailments_.find(instance.id); found != ailments_.end()) instance.ailment = found->second;
  }
}

}  // namespace neap::provider::aws
