#include "provider/aws/kinds.h"

#include "provider/aws/tagging.h"

namespace neap::provider::aws {

Tags Work::stamped_tags() const {
  Tags stamped = tags();
  stamped[mark::digest] = resource.marks.digest;
  return stamped;
}

Result<> Work::stamp(const std::string& id, Tags tags) const {
  if (!is_new()) NEAP_TRY(drop_ec2_tags(site, {id}, stale_keys(desired, tags)));
  tags[mark::digest] = resource.marks.digest;
  Parameters parameters{{"ResourceId.1", id}};
  add_tags(parameters, "Tag", tags);
  NEAP_TRY(once_visible([&] { return site.ec2("CreateTags", parameters); }));
  return {};
}

std::vector<std::string> Work::security_group_ids(const Group& group) const {
  std::vector<std::string> ids = group.machine.aws.own_groups;
  for (const auto& key : security_groups_of(group)) ids.push_back(id_of(key));
  ids.insert(ids.end(), group.machine.aws.extra_groups.begin(), group.machine.aws.extra_groups.end());
  return ids;
}

Result<std::string> create_with_token(const Work& work,
                                      const std::function<Result<std::string>(const std::string& token)>& create,
                                      const std::function<Result<bool>(const std::string& id)>& is_listed) {
  constexpr int most_lives = 20;
  std::string predecessor;
  for (int life = 0; life < most_lives; ++life) {
    const auto made = create(physical_name(work.desired, work.resource.key.kind + predecessor));
    // It made one with other settings, such as a security group that is gone too.
    if (failed_with(made, {"IdempotentParameterMismatch"})) {
      predecessor += "+";
      continue;
    }
    std::string id = NEAP_TRY(made);
    const auto listed = await(id, 10s, [&] { return is_listed(id); });
    if (listed) return id;
    if (listed.error().code != "timeout") return Failure(listed.error());
    // EC2 goes on answering a token with a resource that has since been deleted.
    predecessor = id;
  }
  return fail("timeout", fmt::format("EC2 does not list the {} that it has made", work.resource.key.kind),
              "run neap down, then neap up");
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
