#include "provider/aws/services/kinds.h"

#include "provider/aws/bucket_store.h"
#include "provider/aws/tagging.h"

namespace neap::provider::aws {
namespace {

std::string pointer_key(const ResourceKey& key) { return fmt::format("neap:{}:{}", key.kind, key.name); }

Result<std::vector<Xml>> state_volumes(const Site& site) {
  Site::Filters filters = site.marked();
  filters[fmt::format("tag:{}", mark::name)] = {volume_resource.name};
  return site.describe("DescribeVolumes", "volumeSet", filters);
}

std::string archive_key(const Site& site) {
  return fmt::format("neap/{}/{}/configuration.json", site.api->region(), site.cluster);
}

Result<std::string> create_archive(const Work& work) {
  NEAP_TRY(put_pointer(work, ""));
  return work.name();
}

Result<> finish_archive(const Work& work, const std::string& bucket) {
  const Desired copy{.incarnation = work.desired.incarnation, .spec = work.spec()};
  NEAP_TRY(work.site.api->s3({.method = "PUT", .bucket = bucket, .key = archive_key(work.site), .body = encode(copy)}));
  return put_pointer(work, work.resource.marks.digest);
}

Result<> remove_archive(const Site& site, const Found& found) {
  // Unstamped first, so that an `up` after an interruption writes it again.
  for (const Xml& volume : NEAP_TRY(state_volumes(site)))
    NEAP_TRY(put_ec2_tags(site, {volume["volumeId"].text}, {{pointer_key(found.key), ""}}));
  NEAP_TRY(or_missing(site.api->s3({.method = "DELETE", .bucket = found.id, .key = archive_key(site)})));
  return drop_pointer(site, found);
}

}  // namespace

Result<std::vector<Found>> unless_unused(const Site& site, std::string_view kind, Result<std::vector<Found>> listed) {
  if (!failed_with(listed, {"AccessDenied", "AccessDeniedException", "unreachable", "unknown_outcome"})) return listed;
  return NEAP_TRY(is_in_stored_graph(site, kind)) ? listed : std::vector<Found>{};
}

Result<bool> is_in_stored_graph(const Site& site, std::string_view kind) {
  const auto stored = NEAP_TRY(BucketStore(site).get(store_key::desired));
  const auto desired = decode<Desired>(stored ? stored->content : "");
  return desired &&
         std::ranges::any_of(graph_of(*desired), [&](const Resource& each) { return each.key.kind == kind; });
}

Result<std::vector<Found>> find_pointers(const Site& site, std::string_view kind) {
  const std::string prefix = pointer_key({.kind = std::string(kind)});
  std::vector<Found> all;
  for (const Xml& volume : NEAP_TRY(state_volumes(site))) {
    const Tags tags = read_tags(volume["tagSet"]);
    const auto holder = to_found(site.cluster, kind, "", tags);
    for (const auto& [key, digest] : tags) {
      if (!holder || !key.starts_with(prefix)) continue;
      const std::string id = key.substr(prefix.size());
      all.push_back({.key = {std::string(kind), id},
                     .id = id,
                     .marks = {.incarnation = holder->marks.incarnation, .digest = digest}});
    }
  }
  return all;
}

Result<> put_pointer(const Work& work, const std::string& digest) {
  Parameters parameters{{"ResourceId.1", work.id_of(volume_resource)}};
  add_tags(parameters, "Tag", {{pointer_key(work.resource.key), digest}});
  NEAP_TRY(once_visible([&] { return work.site.ec2("CreateTags", parameters); }));
  return {};
}

Result<> drop_pointer(const Site& site, const Found& found) {
  for (const Xml& volume : NEAP_TRY(state_volumes(site)))
    NEAP_TRY(drop_ec2_tags(site, {volume["volumeId"].text}, {pointer_key(found.key)}));
  return {};
}

const Kind archive_kind{
    kind::archive,  address_stage,  [](const Site& site) { return find_pointers(site, kind::archive); },
    create_archive, finish_archive, remove_archive};

}  // namespace neap::provider::aws
