#include "provider/aws/inspection/capacity.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace neap::provider::aws {
namespace {

struct QuotaClass {
  std::string_view families;  // by the letters before the generation
  std::string_view name;
  std::string_view on_demand;
  std::string_view spot;
};

constexpr auto quota_classes = std::to_array<QuotaClass>({
    {"a c d h i im is m r t z", "standard", "L-1216C47A", "L-34B43A08"},
    {"g gr vt", "G and VT", "L-DB2E81BA", "L-3819A6DF"},
    {"p", "P", "L-417A185B", "L-7212CCBC"},
    {"hpc", "HPC", "L-F7808C92", ""},
    {"f", "F", "L-74FC7D96", "L-88CF9481"},
    {"x", "X", "L-7295265B", "L-E3A00192"},
    {"inf", "Inf", "L-1945791B", "L-B5D1601B"},
    {"trn", "Trn", "L-2C3B7624", "L-6B0D517C"},
    {"dl", "DL", "L-6E869C2A", "L-85EED4F7"},
    {"u", "high-memory", "L-43DA4232", ""},
});

std::string quota_title(std::string_view code) {
  const auto* const found = std::ranges::find_if(
      quota_classes, [&](const QuotaClass& each) { return each.on_demand == code || each.spot == code; });
  return fmt::format("{} {} instances", found->spot == code ? "Spot" : "on-demand", found->name);
}

struct Demand {
  std::int64_t always = 0;
  std::int64_t most = 0;

  void add(const Group& group, std::int64_t each) {
    always += each * std::ssize(group.static_nodes);
    most += each * (std::ssize(group.static_nodes) + std::ssize(group.dynamic_nodes));
  }
  std::string against(std::int64_t supply) const {
    return always > supply ? fmt::format("the nodes that are always up need {}", always)
                           : fmt::format("all nodes at once would need {}", most);
  }
};

std::set<std::string> subnet_set(const Group& group) {
  return {group.machine.aws.subnets.begin(), group.machine.aws.subnets.end()};
}

// Resolving the spec reports what does not exist.
bool has_known_subnets(const Group& group, const Facts& facts) {
  const auto& ids = group.machine.aws.subnets;
  return !ids.empty() && std::ranges::all_of(ids, [&](const std::string& id) { return facts.subnets->contains(id); });
}

}  // namespace

std::string vcpu_quota_of(std::string_view instance_type, bool spot) {
  const auto letters = instance_type.substr(0, instance_type.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
  for (const auto& each : quota_classes) {
    if (std::ranges::count(words_of(each.families), letters) > 0) return std::string(spot ? each.spot : each.on_demand);
  }
  return "";
}

std::vector<Finding> check_offerings(const Spec& spec, const Facts& facts) {
  if (!facts.subnets) return {};
  if (!facts.zones) return {unchecked("which zones offer the instance types", facts.zones.error())};
  const auto offering = [&](const std::string& type) {
    return facts.zones->contains(type) ? facts.zones->at(type) : std::set<std::string>{};
  };
  std::vector<Finding> findings;
  for (const Group& group : peopled_groups(spec)) {
    if (!has_known_subnets(group, facts)) continue;
    std::set<std::string> zones;
    for (const auto& id : group.machine.aws.subnets) zones.insert(facts.subnets->at(id).zone);
    std::vector<std::string> absent;
    for (const auto& type : group.machine.instance_types) {
      // Resolving the spec reports a type that does not exist.
      const bool exists = facts.zones->contains(type) || (facts.vcpus && facts.vcpus->contains(type));
      if (exists && std::ranges::find_first_of(zones, offering(type)) == zones.end()) absent.push_back(type);
    }
    for (const auto& type : absent) {
      findings.push_back(
          {"not_offered", absent.size() == group.machine.instance_types.size() ? Severity::error : Severity::warning,
           fmt::format("{} is not offered in {}, where {} is", type, fmt::join(zones, " or "), title_of(group)),
           offering(type).empty()
               ? "choose another instance type or region"
               : fmt::format("choose another instance type, or a subnet in {}", fmt::join(offering(type), " or "))});
    }
  }
  return findings;
}

std::vector<Finding> check_addresses(const Spec& spec, const Facts& facts) {
  if (!facts.subnets) return {unchecked("the subnets", facts.subnets.error())};
  const auto groups = peopled_groups(spec);
  std::set<std::set<std::string>> choices;
  for (const Group& group : groups) {
    if (has_known_subnets(group, facts)) choices.insert(subnet_set(group));
  }
  std::vector<Finding> findings;
  for (const auto& subnets : choices) {
    // Only the nodes that can go nowhere else count.
    Demand demand;
    for (const Group& group : groups) {
      if (std::ranges::includes(subnets, subnet_set(group))) demand.add(group, 1);
    }
    std::int64_t supply = 0;
    for (const auto& id : subnets) {
      supply += facts.subnets->at(id).free_addresses;
      if (facts.own_addresses && facts.own_addresses->contains(id)) supply += facts.own_addresses->at(id);
    }
    if (demand.most <= supply) continue;
    if (!facts.own_addresses) return {unchecked("the free addresses", facts.own_addresses.error())};
    findings.push_back({"no_addresses", demand.always > supply ? Severity::error : Severity::warning,
                        fmt::format("{} {} room for {} of the cluster's nodes, and {}", fmt::join(subnets, " and "),
                                    subnets.size() == 1 ? "has" : "have", supply, demand.against(supply)),
                        "use a larger subnet, add one to the queue, or ask for fewer nodes"});
  }
  return findings;
}

std::vector<Finding> check_vcpu_quotas(const Spec& spec, const Facts& facts) {
  if (!facts.vcpus) return {unchecked("the vCPU quotas", facts.vcpus.error())};
  std::map<std::string, Demand> demands;
  std::map<std::string, std::pair<std::int64_t, std::string>> hungriest;
  for (const Group& group : peopled_groups(spec)) {
    const AwsMachine& aws = group.machine.aws;
    const auto& types = group.machine.instance_types;
    // A reservation has taken its share of the quota already.
    if (aws.reservation != AwsReservation{} || types.empty() ||
        !std::ranges::all_of(types, [&](const std::string& type) { return facts.vcpus->contains(type); }))
      continue;
    const std::string type =
        std::ranges::min(types, {}, [&](const std::string& each) { return facts.vcpus->at(each); });
    const std::string code = vcpu_quota_of(type, aws.spot);
    const std::int64_t before = demands[code].most;
    demands[code].add(group, facts.vcpus->at(type));
    hungriest[code] = std::max(hungriest[code], std::pair(demands[code].most - before, type));
  }
  std::vector<Finding> findings;
  std::optional<Error> obstacle;
  for (const auto& [code, demand] : demands) {
    const auto quota = facts.quotas.find(code);
    if (quota == facts.quotas.end()) continue;
    if (!quota->second) obstacle = quota->second.error();
    if (!quota->second || demand.most <= *quota->second) continue;
    findings.push_back(
        {"quota", Severity::warning,
         fmt::format("the account may run {} vCPUs of {} such as {} in {}, and {}", *quota->second, quota_title(code),
                     hungriest[code].second, facts.region, demand.against(*quota->second)),
         fmt::format("ask for more of the EC2 quota {} in Service Quotas, or for fewer nodes", code)});
  }
  if (obstacle) findings.push_back(unchecked("the vCPU quotas", *obstacle));
  return findings;
}

}  // namespace neap::provider::aws
