// Security groups, and the head's interface and Elastic IP, which keep its addresses while it is rebuilt.

#include <algorithm>

#include "provider/aws/capacity/kinds.h"
#include "provider/aws/kinds.h"
#include "provider/aws/storage/plan.h"

namespace neap::provider::aws {
namespace {

Result<std::vector<Found>> find_groups(const Site& site) {
  return find_in_ec2(site, kind::security_group, "DescribeSecurityGroups", "securityGroupInfo", "groupId",
                     [](const Xml& /*item*/, Found& found) { return !is_storage(found.key.name); });
}

Result<Xml> describe_group(const Site& site, const Site::Filters& filters) {
  return once_visible([&]() -> Result<Xml> {
    const auto groups = NEAP_TRY(site.describe("DescribeSecurityGroups", "securityGroupInfo", filters));
    if (groups.empty())
      return fail("InvalidGroup.NotFound", "EC2 does not list a security group that it has made", "run neap up again");
    return groups[0];
  });
}

Result<std::string> create_group(const Work& work) {
  const std::string name = physical_name(work.desired, work.name());
  const std::string& vpc = work.spec().aws.vpc;
  Parameters parameters{{"GroupName", name},
                        {"GroupDescription", work.name() == inner_group ? "Traffic between the nodes of a neap cluster"
                                                                        : "SSH to a neap cluster"},
                        {"VpcId", vpc}};
  add_tag_specifications(parameters, {{"security-group", work.tags()}});
  const auto made = work.site.ec2("CreateSecurityGroup", parameters);
  if (!failed_with(made, {"InvalidGroup.Duplicate"})) return NEAP_TRY(made)["groupId"].text;
  Site::Filters filters = work.site.marked();
  filters.insert({{"group-name", {name}}, {"vpc-id", {vpc}}});
  return NEAP_TRY(describe_group(work.site, filters))["groupId"].text;
}

Parameters rule_for(const std::string& group, const Parameters& permission) {
  Parameters parameters{{"GroupId", group}};
  add_members(parameters, "IpPermissions.1", permission);
  return parameters;
}

Parameters ssh_rule(const std::string& group, const std::string& source) {
  return rule_for(group, {{"IpProtocol", "tcp"},
                          {"FromPort", "22"},
                          {"ToPort", "22"},
                          {source.starts_with("pl-") ? "PrefixListIds.1.PrefixListId" : "IpRanges.1.CidrIp", source}});
}

Result<> revoke_other_ssh(const Site& site, const std::string& id, const std::string& wanted) {
  const Xml group = NEAP_TRY(describe_group(site, {{"group-id", {id}}}));
  for (const Xml& permission : group["ipPermissions"].children) {
    if (permission["ipProtocol"].text != "tcp" || permission["fromPort"].text != "22") continue;
    for (const auto& [list, member] : {std::pair("ipRanges", "cidrIp"), std::pair("prefixListIds", "prefixListId")}) {
      for (const Xml& source : permission[list].children) {
        if (source[member].text == wanted) continue;
        NEAP_TRY(or_missing(site.ec2("RevokeSecurityGroupIngress", ssh_rule(id, source[member].text))));
      }
    }
  }
  return {};
}

std::string ssh_source(const Work& work) {
  const auto groups = all_groups(work.desired);
  const auto first = std::ranges::find_if(groups, [&](const SpecGroup& each) {
    return std::ranges::count(security_groups_of(each.group), work.resource.key) > 0;
  });
  return first->group.machine.aws.ssh_from;
}

Result<> finish_group(const Work& work, const std::string& id) {
  const bool is_inner = work.name() == inner_group;
  if (!is_inner && !work.is_new()) NEAP_TRY(revoke_other_ssh(work.site, id, ssh_source(work)));
  const Parameters rule =
      is_inner ? rule_for(id, {{"IpProtocol", "-1"}, {"Groups.1.GroupId", id}}) : ssh_rule(id, ssh_source(work));
  const auto added = once_visible([&] { return work.site.ec2("AuthorizeSecurityGroupIngress", rule); });
  if (!failed_with(added, {"InvalidPermission.Duplicate"})) NEAP_TRY(added);
  if (is_inner && uses_efa(work.desired)) NEAP_TRY(let_efa_out(work.site, id));
  return work.stamp(id);
}

Result<std::vector<Xml>> users_of_group(const Site& site, const std::string& id) {
  return site.describe("DescribeNetworkInterfaces", "networkInterfaceSet", {{"group-id", {id}}});
}

Result<> remove_group(const Site& site, const Found& found) {
  auto removed = once_released([&]() -> Result<Xml> {
    auto deleted = site.ec2("DeleteSecurityGroup", {{"GroupId", found.id}});
    if (!failed_with(deleted, {"DependencyViolation"})) return deleted;
    // A node may stay for hours, so there is no point in waiting.
    for (const Xml& user : NEAP_TRY(users_of_group(site, found.id))) {
      const auto ours =
          to_found(site.cluster, kind::interface, user["networkInterfaceId"].text, read_tags(user["tagSet"]));
      const std::string& instance = user["attachment"]["instanceId"].text;
      if (ours && (!instance.empty() || ours->key.name == "head"))
        return held_by_nodes("the security group " + found.id, instance.empty() ? ours->id : instance);
    }
    return deleted;
  });
  if (!failed_with(removed, {"in_use"})) return removed;
  for (const Xml& user : NEAP_TRY(users_of_group(site, found.id)))
    removed.error().cause += fmt::format("; {} uses it", user["networkInterfaceId"].text);
  return removed;
}

Result<std::vector<Found>> find_interfaces(const Site& site) {
  return find_in_ec2(
      site, kind::interface, "DescribeNetworkInterfaces", "networkInterfaceSet", "networkInterfaceId",
      // A node's own goes with it.
      [](const Xml& item, Found& found) { return found.key.name == "head" || item["status"].text == "available"; });
}

Result<std::string> create_interface(const Work& work) {
  Parameters parameters{{"SubnetId", work.spec().head.aws.subnets.at(0)},
                        {"Description", fmt::format("The head node of the neap cluster {}", work.spec().name)}};
  add_list(parameters, "SecurityGroupId", work.security_group_ids(head_of(work.spec())));
  add_tag_specifications(parameters, {{"network-interface", work.tags()}});
  const auto create = [&](const std::string& token) -> Result<std::string> {
    parameters["ClientToken"] = token;
    const Xml made = NEAP_TRY(once_visible([&] { return work.site.ec2("CreateNetworkInterface", parameters); }));
    return made["networkInterface"]["networkInterfaceId"].text;
  };
  return create_with_token(work, create, [&](const std::string& id) -> Result<bool> {
    return !NEAP_TRY(work.site.describe("DescribeNetworkInterfaces", "networkInterfaceSet",
                                        {{"network-interface-id", {id}}}))
                .empty();
  });
}

Result<> associate(const Site& site, const std::string& allocation, const std::string& interface) {
  const Parameters parameters{
      {"AllocationId", allocation}, {"NetworkInterfaceId", interface}, {"AllowReassociation", "false"}};
  const auto associated = once_visible([&] { return site.ec2("AssociateAddress", parameters); });
  if (failed_with(associated, {"Resource.AlreadyAssociated"})) {
    const auto addresses =
        NEAP_TRY(site.describe("DescribeAddresses", "addressesSet", {{"allocation-id", {allocation}}}));
    if (!addresses.empty() && addresses[0]["networkInterfaceId"].text == interface) return {};
  }
  NEAP_TRY(associated);
  return {};
}

// Only the address that the other file names: any else is not neap's to take away.
Result<> give_back_address(const Work& work, const std::string& interface) {
  const std::string earlier = work.desired.other ? work.desired.other->aws.own_elastic_ip : "";
  if (earlier.empty() || earlier == work.spec().aws.own_elastic_ip) return {};
  for (const Xml& address :
       NEAP_TRY(work.site.describe("DescribeAddresses", "addressesSet",
                                   {{"allocation-id", {earlier}}, {"network-interface-id", {interface}}}))) {
    NEAP_TRY(or_missing(work.site.ec2("DisassociateAddress", {{"AssociationId", address["associationId"].text}})));
  }
  return {};
}

Result<> finish_interface(const Work& work, const std::string& id) {
  if (!work.is_new()) {
    Parameters parameters{{"NetworkInterfaceId", id}};
    add_list(parameters, "SecurityGroupId", work.security_group_ids(head_of(work.spec())));
    NEAP_TRY(once_visible([&] { return work.site.ec2("ModifyNetworkInterfaceAttribute", parameters); }));
    NEAP_TRY(give_back_address(work, id));
  }
  if (const std::string& own = work.spec().aws.own_elastic_ip; !own.empty()) NEAP_TRY(associate(work.site, own, id));
  return work.stamp(id);
}

Result<> disassociate_all(const Site& site, const std::string& filter, const Found& doomed) {
  for (const Xml& address : NEAP_TRY(site.describe("DescribeAddresses", "addressesSet", {{filter, {doomed.id}}}))) {
    const std::string& association = address["associationId"].text;
    if (association.empty()) continue;
    NEAP_TRY(or_missing(site.ec2("DeleteTags", {{"ResourceId.1", doomed.id}, {"Tag.1.Key", mark::digest}})));
    NEAP_TRY(or_missing(site.ec2("DisassociateAddress", {{"AssociationId", association}})));
  }
  return {};
}

Result<> remove_interface(const Site& site, const Found& found) {
  NEAP_TRY(disassociate_all(site, "network-interface-id", found));
  return once_released([&] { return site.ec2("DeleteNetworkInterface", {{"NetworkInterfaceId", found.id}}); });
}

Result<std::vector<Found>> find_addresses(const Site& site) {
  return find_in_ec2(site, kind::address, "DescribeAddresses", "addressesSet", "allocationId");
}

// EC2 has no token for this call, so after a lost reply it looks for the address before it asks for another.
Result<std::string> create_address(const Work& work) {
  Parameters parameters{{"Domain", "vpc"}};
  add_tag_specifications(parameters, {{"elastic-ip", work.tags()}});
  const auto made = work.site.ec2("AllocateAddress", parameters, Repeat::never);
  if (!failed_with(made, {"unknown_outcome"})) return NEAP_TRY(made)["allocationId"].text;
  std::vector<Found> found;
  const auto listed = await("the Elastic IP", 30s,
                            [&]() -> Result<bool> { return !(found = NEAP_TRY(find_addresses(work.site))).empty(); });
  if (listed) return found[0].id;
  if (listed.error().code != "timeout") return Failure(listed.error());
  return NEAP_TRY(work.site.ec2("AllocateAddress", parameters, Repeat::never))["allocationId"].text;
}

Result<> finish_address(const Work& work, const std::string& id) {
  NEAP_TRY(associate(work.site, id, work.id_of({kind::interface, "head"})));
  return work.stamp(id);
}

Result<> remove_address(const Site& site, const Found& found) {
  NEAP_TRY(disassociate_all(site, "allocation-id", found));
  return once_released([&] { return site.ec2("ReleaseAddress", {{"AllocationId", found.id}}); });
}

}  // namespace

const Kind security_group_kind{kind::security_group, shared_stage, find_groups,
                               create_group,         finish_group, remove_group};
const Kind interface_kind{kind::interface,  holder_stage,     find_interfaces,
                          create_interface, finish_interface, remove_interface};
const Kind address_kind{kind::address, address_stage, find_addresses, create_address, finish_address, remove_address};

}  // namespace neap::provider::aws
