#pragma once

// How each kind of resource is found, made and removed.

#include "provider/aws/graph.h"
#include "provider/aws/marks.h"

namespace neap::provider::aws {

// One resource that is being made or updated.
struct Work {
  const Site& site;
  const Resource& resource;
  const Desired& desired;
  const Inventory& made;

  const Spec& spec() const { return desired.spec; }
  const std::string& name() const { return resource.key.name; }
  const std::string& id_of(const ResourceKey& key) const { return made.at(key).id; }
  Tags tags() const { return marked_tags(spec().aws.tags, desired, name()); }
  Tags stamped_tags() const;
  bool is_new() const { return !made.contains(resource.key); }
  // The last step of `finish` for anything in EC2: it gets its digest, and no other tags of a file than `tags`.
  Result<> stamp(const std::string& id, Tags tags) const;
  Result<> stamp(const std::string& id) const { return stamp(id, tags()); }
  // neap's and the user's.
  std::vector<std::string> security_group_ids(const Group& group) const;
};

struct Kind {
  std::string_view name;
  int stage = 0;
  Result<std::vector<Found>> (*find)(const Site&) = nullptr;
  // Gives its id, also if an earlier call has made it.
  Result<std::string> (*create)(const Work&) = nullptr;
  // Brings it in line with the spec, and stamps it.
  Result<> (*finish)(const Work&, const std::string& id) = nullptr;
  Result<> (*remove)(const Site&, const Found&) = nullptr;
};

// In the order of deletion, from the bottom up.
enum Stage { store_stage, shared_stage, holder_stage, address_stage, node_stage, head_stage };

extern const Kind store_kind, role_kind, instance_profile_kind, security_group_kind, interface_kind, address_kind,
    launch_template_kind, volume_kind, instance_kind;

// Makes a resource with a token that its marks give, so that a run which cannot see it yet makes no second one.
// `create` gives the id that EC2 answers a token with, and `is_listed` tells whether that id exists.
Result<std::string> create_with_token(const Work& work,
                                      const std::function<Result<std::string>(const std::string& token)>& create,
                                      const std::function<Result<bool>(const std::string& id)>& is_listed);

// The marked ones of an EC2 listing. `refine` may change each, or say false to leave it out.
Result<std::vector<Found>> find_in_ec2(const Site& site, std::string_view kind, std::string_view action,
                                       std::string_view list, std::string_view id,
                                       const std::function<bool(const Xml&, Found&)>& refine = {});

}  // namespace neap::provider::aws
