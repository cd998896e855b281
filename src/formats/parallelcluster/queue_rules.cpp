#include <algorithm>
#include <set>

#include "base/text.h"
#include "formats/parallelcluster/rules.h"

namespace neap::formats::parallelcluster {
namespace {

std::set<std::string> subnets_of(const Setting& queue, const Rules& rules) {
  std::set<std::string> subnets;
  for (const Setting& item : queue["Networking"]["SubnetIds"].items()) {
    if (const auto id = item.text(); id && !subnets.insert(*id).second)
      rules.own_limit("QueueSubnets", item, "repeats a subnet", "list each once");
  }
  return subnets;
}

bool is_in_use(const Setting& group) {
  return group["Enabled"].is_true() || group["Id"].is_set() || group["Name"].is_set();
}

void check_placement_group(const Setting& group, const Rules& rules) {
  const bool is_named = group["Id"].is_set() || group["Name"].is_set();
  if (group["Id"].is_set() && group["Name"].is_set())
    rules.own_limit("PlacementGroupNaming", group, "has both Id and Name", "keep one of them");
  if (is_named && group["Enabled"].is_set() && !group["Enabled"].is_true())
    rules.own_limit("PlacementGroupNaming", group, "names a group and turns it off", "remove one of the two");
}

void check_reservation(const Setting& target, const Rules& rules) {
  if (target.is_set() && target.node().entries.empty())
    rules.own_limit("ConfigSchema", target, "names no reservation", "remove it");
}

// Offline, subnets are taken to lie in different zones, as ParallelCluster demands of them.
void check_network(const Setting& queue, const Setting& resource, bool has_several_zones, const Rules& rules) {
  const Setting own_group = resource["Networking"]["PlacementGroup"];
  const Setting group = own_group.children().empty() ? queue["Networking"]["PlacementGroup"] : own_group;
  const Setting efa = resource["Efa"]["Enabled"];
  const bool is_block = queue["CapacityType"].text() == "CAPACITY_BLOCK";
  check_placement_group(own_group, rules);
  if (has_several_zones) {
    if (efa.is_true())
      rules.aws_limit("EfaMultiAz", efa, "is on in a queue with several subnets", "give the queue one subnet");
    if (is_in_use(group))
      rules.aws_limit("MultiAzPlacementGroup", group, "spans several subnets", "give the queue one subnet");
    if (resource["InstanceType"].is_set())
      rules.own_limit("SingleInstanceTypeSubnet", resource["InstanceType"], "is in a queue with several subnets",
                      "list it under Instances");
  } else if (efa.is_true() && !is_block && !rules.is_for_local() && group.children().empty()) {
    rules.own_limit("EfaPlacementGroup", efa, "is on with no word of a PlacementGroup",
                    "add Networking.PlacementGroup.Enabled");
  } else if (efa.is_true() && !is_block && !rules.is_for_local() && !is_in_use(group)) {
    rules.advise("EfaPlacementGroup", efa, "is on without a placement group, so its nodes may be far apart",
                 "enable the PlacementGroup");
  }
  if (is_block && is_in_use(group))
    rules.advise("PlacementGroupCapacityType", group, "may leave a Capacity Block without capacity", "remove it");
}

void check_allocation(const Setting& queue, const Rules& rules) {
  const Setting setting = queue["AllocationStrategy"];
  const auto strategy = setting.text();
  const std::string capacity = queue["CapacityType"].text().value_or("");
  const bool suits = capacity == "ONDEMAND" ? strategy == "lowest-price" || strategy == "prioritized"
                                            : capacity == "SPOT" && strategy != "prioritized";
  const auto is_flexible = [](const Setting& resource) { return resource["Instances"].is_set(); };
  if (!strategy || suits || capacity.empty() || std::ranges::none_of(queue["ComputeResources"].items(), is_flexible))
    return;
  rules.aws_limit("InstancesAllocationStrategy", setting, fmt::format("is {} for {}", *strategy, capacity),
                  "remove it, or choose one for this CapacityType");
}

// Gives the keys with those that it inherits. Past the limit it has said all there is to say.
std::set<std::string> check_tags(const Setting& list, std::set<std::string> keys, const Rules& rules) {
  constexpr std::size_t most_tags = 40;
  std::set<std::string> own;
  for (const Setting& tag : list.items()) {
    const Setting setting = tag["Key"];
    const auto key = setting.text();
    if (!key || keys.size() > most_tags) continue;
    if (key->starts_with("parallelcluster:") && key != "parallelcluster:custom_resource")
      rules.own_limit("ConfigSchema", setting, "starts with parallelcluster:", "use another prefix");
    if (!own.insert(*key).second) {
      rules.own_limit("ConfigSchema", setting, "repeats a key, whose last value counts", "keep one of them");
    } else if (!keys.insert(*key).second) {
      rules.advise("ComputeResourceTags", setting, "replaces a tag of the cluster or the queue",
                   "rename it if both are wanted");
    } else if (keys.size() > most_tags) {
      rules.own_limit("ComputeResourceTags", list, fmt::format("brings a node's tags above {}", most_tags),
                      "use fewer");
    }
  }
  return keys;
}

void check_sizes(const Setting& queue, const Rules& rules) {
  std::int64_t heaviest_static = 0;
  const auto resources = queue["ComputeResources"].items();
  for (const Setting& resource : resources) {
    const auto least = resource["MinCount"].integer();
    if (least > 0) heaviest_static = std::max(heaviest_static, resource["StaticNodePriority"].integer().value_or(0));
    if (queue["CapacityType"].text() == "CAPACITY_BLOCK" && least != resource["MaxCount"].integer())
      rules.own_limit("ComputeResourceSize", resource, "has dynamic nodes in a Capacity Block",
                      "set MinCount to MaxCount");
  }
  for (const Setting& resource : resources) {
    const Setting weight = resource["DynamicNodePriority"];
    if (resource["MaxCount"].integer() > resource["MinCount"].integer() &&
        weight.integer().value_or(heaviest_static + 1) <= heaviest_static) {
      rules.advise("SlurmNodePrioritiesWarning", weight,
                   "is not above every StaticNodePriority, so new nodes may start while static ones idle", "raise it");
    }
  }
}

void check_shared_storage(std::size_t subnets, std::int64_t nodes, const Rules& rules) {
  constexpr std::int64_t most_nfs_clients = 100;
  for (const Setting& storage : rules.file()["SharedStorage"].items()) {
    const auto type = storage["StorageType"].text();
    if (type == "FsxLustre" && subnets > 1 && !storage["FsxLustreSettings"]["FileSystemId"].is_set())
      rules.own_limit("ManagedFsxMultiAz", storage, "is a new Lustre file system for queues in several subnets",
                      "name an existing one, or use one subnet");
    if (type == "Ebs" && nodes > most_nfs_clients && !rules.is_for_local())
      rules.advise("SharedEbsPerformanceBottleNeck", storage, fmt::format("is one volume for up to {} nodes", nodes),
                   "use EFS or FSx for so many");
  }
}

}  // namespace

void check_queue_rules(const Rules& rules) {
  const auto cluster_tags = check_tags(rules.file()["Tags"], {}, rules);
  std::set<std::string> all_subnets;
  std::set<bool> encryptions;
  std::int64_t nodes = 0;
  for (const Setting& queue : rules.file()["Scheduling"]["SlurmQueues"].items()) {
    const auto subnets = subnets_of(queue, rules);
    all_subnets.insert(subnets.begin(), subnets.end());
    const auto tags = check_tags(queue["Tags"], cluster_tags, rules);
    const Setting root = queue["ComputeSettings"]["LocalStorage"]["RootVolume"];
    check_volume(root, rules);
    if (encryptions.insert(root["Encrypted"].is_true()).second && encryptions.size() == 2)
      rules.advise("RootVolumeEncryptionConsistency", root["Encrypted"], "differs from that of an earlier queue",
                   "give all queues the same");
    check_placement_group(queue["Networking"]["PlacementGroup"], rules);
    check_reservation(queue["CapacityReservationTarget"], rules);
    check_allocation(queue, rules);
    check_sizes(queue, rules);
    for (const Setting& resource : queue["ComputeResources"].items()) {
      check_network(queue, resource, subnets.size() > 1, rules);
      check_reservation(resource["CapacityReservationTarget"], rules);
      check_tags(resource["Tags"], tags, rules);
      nodes += resource["MaxCount"].integer().value_or(0);
    }
  }
  check_shared_storage(all_subnets.size(), nodes, rules);
}

}  // namespace neap::formats::parallelcluster
