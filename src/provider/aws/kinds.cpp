#include "provider/aws/kinds.h"

namespace neap::provider::aws {

Tags Work::stamped_tags() const {
  Tags stamped = tags();
  stamped[mark::digest] = resource.marks.digest;
  return stamped;
}

Result<> Work::stamp(const std::string& id) const {
  Parameters parameters{{"ResourceId.1", id}};
  add_tags(parameters, "Tag", stamped_tags());
  NEAP_TRY(once_visible([&] { return site.ec2("CreateTags", parameters); }));
  return {};
}

std::vector<std::string> Work::security_group_ids(const Group& group) const {
  std::vector<std::string> ids = group.machine.aws.own_groups;
  for (const auto& key : security_groups_of(group)) ids.push_back(id_of(key));
  ids.insert(ids.end(), group.machine.aws.extra_groups.begin(), group.machine.aws.extra_groups.end());
  return ids;
}

Result<std::vector<Found>> find_in_ec2(const Site& site, std::string_view kind, std::string_view action,
                                       std::string_view list, std::string_view id,
                                       const std::function<bool(const Xml&, Found&)>& refine) {
  std::vector<Found> all;
  for (const Xml& item : NEAP_TRY(site.describe(action, list, site.marked()))) {
    auto found = to_found(site.cluster, kind, item[id].text, read_tags(item["tagSet"]));
    if (found && (!refine || refine(item, *found))) all.push_back(*std::move(found));
  }
  return all;
}

}  // namespace neap::provider::aws
