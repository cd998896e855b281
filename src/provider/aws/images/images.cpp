#include "provider/aws/images/images.h"

#include "base/markup.h"
#include "base/parallel.h"
#include "provider/aws/aws.h"
#include "provider/aws/bucket_store.h"
#include "provider/aws/images/identity.h"
#include "provider/aws/images/lookups.h"
#include "provider/aws/images/requests.h"
#include "provider/aws/instances.h"
#include "provider/aws/kinds.h"
#include "provider/aws/node/identity.h"
#include "provider/aws/node/user_data.h"
#include "provider/aws/resolve.h"
#include "provider/aws/sources.h"
#include "provider/cloud/guest/builder_guest.h"

namespace neap::provider::aws {
namespace {

using Parts = std::vector<ImagePart>;

const Parameters own_images{{"Owner.1", "self"}, {"IncludeDeprecated", "true"}};
const std::vector<std::string> unended_states{"pending", "running", "stopping", "stopped", "shutting-down"};

Site site_of_image(Site site, const ImageName& name) {
  site.image_bucket = image_bucket_name(site.account, site.api->region(), name);
  return site;
}

Site::Filters of_image(const ImageName& name) { return {{fmt::format("tag:{}", mark::image), {name.text()}}}; }

ImagePart marked_part(PartRole role, std::string kind_name, const Xml& item, std::string_view id) {
  return {
      .role = role, .kind = std::move(kind_name), .id = item[id].text, .token = read_tags(item["tagSet"])[mark::build]};
}

Result<Parts> find_builders(const Site& site, const ImageName& name) {
  Site::Filters filters = of_image(name);
  filters["instance-state-name"] = unended_states;
  Parts parts;
  for (const Xml& item : NEAP_TRY(describe_instances(site, filters))) {
    const std::string& state = item["instanceState"]["name"].text;
    parts.push_back(marked_part(PartRole::builder, kind::instance, item, "instanceId"));
    parts.back().state = state == "stopped"         ? PartState::still
                         : state == "shutting-down" ? PartState::ending
                                                    : PartState::busy;
  }
  return parts;
}

Result<Parts> find_amis(const Site& site, const ImageName& name) {
  Parts parts;
  for (const Xml& item : NEAP_TRY(site.describe("DescribeImages", "imagesSet", of_image(name), own_images))) {
    const std::string& state = item["imageState"].text;
    if (state == "deregistered") continue;
    ImagePart& part = parts.emplace_back(marked_part(PartRole::image, "image", item, "imageId"));
    part.name = item["name"].text;
    part.state = state == "available" ? PartState::still : state == "pending" ? PartState::busy : PartState::broken;
    if (part.state == PartState::broken) part.fault = fmt::format("{} {}", state, item["stateReason"]["message"].text);
  }
  return parts;
}

Result<Parts> find_snapshots(const Site& site, const ImageName& name) {
  Parts parts;
  for (const Xml& item :
       NEAP_TRY(site.describe("DescribeSnapshots", "snapshotSet", of_image(name), {{"Owner.1", "self"}})))
    parts.push_back(marked_part(PartRole::backing, "snapshot", item, "snapshotId"));
  return parts;
}

// Its name is its mark.
Result<Parts> find_image_store(const Site& site, const ImageName& name) {
  const Site own = site_of_image(site, name);
  const auto reply = own.s3({.query = {{"list-type", "2"}, {"max-keys", "1"}}});
  if (failed_with(reply, {"NoSuchBucket"})) return Parts{};
  NEAP_TRY(reply);
  return Parts{{.role = PartRole::store, .kind = kind::store, .id = own.bucket()}};
}

Result<> put_bucket_setting(const Site& site, const std::string& setting, const std::string& body) {
  NEAP_TRY(
      persist([&] { return site.s3({.method = "PUT", .query = {{setting, ""}}, .body = body}); }, is_missing, 1min));
  return {};
}

class Ec2Images final : public Images {
 public:
  explicit Ec2Images(Site site) : site_(std::move(site)) {}

  Location location() const override {
    return {.provider = ProviderKind::aws, .home = site_.home, .region = site_.api->region()};
  }
  Duration lag() const override { return 1min; }

  Result<std::vector<ImageName>> names() override {
    std::set<ImageName> all;
    for (const auto& bucket : NEAP_TRY(list_stores(*site_.api))) {
      if (!bucket.starts_with(image_bucket_prefix)) continue;
      if (const ImageName name = name_of_store(bucket); site_of_image(site_, name).bucket() == bucket) all.insert(name);
    }
    // Someone may have deleted a store.
    Site::Filters marked{{"tag-key", {mark::image}}};
    auto items = NEAP_TRY(site_.describe("DescribeImages", "imagesSet", marked, own_images));
    marked["instance-state-name"] = unended_states;
    std::ranges::move(NEAP_TRY(describe_instances(site_, marked)), std::back_inserter(items));
    for (const Xml& item : items) all.emplace(read_tags(item["tagSet"])[mark::image]);
    return std::vector(all.begin(), all.end());
  }

  Result<Parts> find(const ImageName& name) override {
    constexpr std::array finders{find_builders, find_builder_identities, find_amis, find_snapshots, find_image_store};
    std::array<Parts, finders.size()> found;
    NEAP_TRY(for_each_in_parallel(finders.size(), [&](std::size_t i) -> Result<> {
      found[i] = NEAP_TRY(finders[i](site_, name));
      return {};
    }));
    Parts parts;
    for (Parts& some : found) std::ranges::move(some, std::back_inserter(parts));
    std::erase_if(parts, [](const ImagePart& part) { return part.role != PartRole::store && part.token.empty(); });
    return parts;
  }

  std::unique_ptr<ObjectStore> store(const ImageName& name) override {
    return std::make_unique<BucketStore>(site_of_image(site_, name));
  }

  Result<std::vector<std::string>> users_of(const ImagePart& image) override {
    std::set<std::string> users;
    for (const Xml& item :
         NEAP_TRY(describe_instances(site_, {{"image-id", {image.id}}, {"instance-state-name", unended_states}}))) {
      const std::string cluster = read_tags(item["tagSet"])[mark::cluster];
      users.insert(cluster.empty() ? "the instance " + item["instanceId"].text : "the cluster " + cluster);
    }
    const Xml shared =
        NEAP_TRY(site_.ec2("DescribeImageAttribute", {{"ImageId", image.id}, {"Attribute", "launchPermission"}}));
    if (!shared["launchPermission"].children.empty()) users.insert("the accounts that it is shared with");
    return std::vector(users.begin(), users.end());
  }

  Result<std::string> console_output(const ImagePart& builder) override {
    return Ec2Instances(site_).console_output(InstanceId(builder.id));
  }

  Result<std::vector<OfficialImage>> official() override { return list_official_images(site_); }

  Result<ImageRecipe> resolve(const ImageName& /*name*/, ImageRecipe recipe) override {
    return resolve_recipe(site_, std::move(recipe));
  }

  Result<std::string> fetch(const std::string& source) override {
    return source.starts_with("arn:") ? fetch_component(site_, source) : fetch_url(*site_.api, source);
  }

  Result<> make_store(const ImageRecord& record) override {
    const Site own = site_of_image(site_, record.name);
    NEAP_TRY(store_kind.create({own, {}, {}, {}}));
    std::string tags;
    for (const auto& [key, value] : image_marks(record.recipe.aws.build_tags, record))
      tags += fmt::format("<Tag><Key>{}</Key><Value>{}</Value></Tag>", markup_escape(key), markup_escape(value));
    return put_bucket_setting(own, "tagging", fmt::format("<Tagging><TagSet>{}</TagSet></Tagging>", tags));
  }

  Result<> launch(const ImageRecord& record) override {
    const Site own = site_of_image(site_, record.name);
    Api& api = *own.api;
    const BuilderIdentity identity = NEAP_TRY(make_builder_identity(own, record));
    NEAP_TRY(put_bucket_setting(own, "policy", builder_bucket_policy(api.partition(), own.bucket(), identity.role)));
    const Parameters request = builder_request(
        record, identity.profile,
        head_user_data(boot_data_of(record), own.bucket(), api.region(), api.public_endpoint(ApiService::s3)));
    NEAP_TRY(persist([&] { return own.ec2("RunInstances", request); },
                     [](const Error& error) { return error.cause.contains("Invalid IAM Instance Profile"); }));
    return {};
  }

  Result<> capture(const ImageRecord& record, const ImagePart& builder) override {
    const auto made = site_.ec2("CreateImage", capture_request(record, builder.id));
    return made || failed_with(made, {"InvalidAMIName.Duplicate"}) ? Result<>{} : Failure(made.error());
  }

  Result<> publish(const ImageRecord& record, const ImagePart& image) override {
    Parameters request{{"ImageId", image.id}};
    for (const auto& [member, value] : record.recipe.aws.launchers)
      request[fmt::format("LaunchPermission.Add.{}.{}", request.size(), member)] = value;
    if (request.size() > 1) NEAP_TRY(site_.ec2("ModifyImageAttribute", request));
    return {};
  }

  Result<> remove(const ImageName& name, const ImagePart& part) override {
    switch (part.role) {
      case PartRole::builder: return terminate_instances(site_, {part.id});
      case PartRole::support: return remove_builder_identity(site_, part);
      case PartRole::image: {
        const auto removed = site_.ec2("DeregisterImage", {{"ImageId", part.id}});
        return failed_with(removed, {"InvalidAMIID.Unavailable"}) ? Result<>{} : or_missing(removed);
      }
      case PartRole::backing:
        return once_released([&] { return site_.ec2("DeleteSnapshot", {{"SnapshotId", part.id}}); });
      case PartRole::store: return store_kind.remove(site_of_image(site_, name), {});
    }
    std::unreachable();
  }

 private:
  // It may be someone else's, with a name like ours; or so new that it has no tags.
  ImageName name_of_store(const std::string& bucket) {
    const auto reply = site_.api->s3({.bucket = bucket, .query = {{"tagging", ""}}});
    const auto tagging = reply ? parse_xml(reply->body) : Failure(reply.error());
    const std::string tagged = tagging ? read_tags((*tagging)["TagSet"])[mark::image] : "";
    return tagged.empty() ? name_in_bucket(bucket) : ImageName(tagged);
  }

  Site site_;
};

}  // namespace

std::unique_ptr<Images> open_images(Site site) { return std::make_unique<Ec2Images>(std::move(site)); }

Result<std::unique_ptr<BuilderMachine>> open_builder_machine(const BootData& boot) {
  Metadata metadata;
  const InstanceIdentity self = NEAP_TRY(read_identity(metadata));
  const Site site{.api = NEAP_TRY(Api::open({.region = self.region})), .account = self.account};
  return open_builder_guest(std::make_unique<BucketStore>(site_of_image(site, ImageName(boot.image))));
}

}  // namespace neap::provider::aws
