#include "provider/gcp/images/images.h"

#include "base/parallel.h"
#include "net/download.h"
#include "net/encoding.h"
#include "provider/cloud/guest/builder_guest.h"
#include "provider/gcp/bucket_store.h"
#include "provider/gcp/images/requests.h"
#include "provider/gcp/node/node.h"
#include "provider/gcp/node/startup.h"
#include "provider/gcp/policies.h"
#include "spec/gcp_zones.h"

namespace neap::provider::gcp {
namespace {

using Parts = std::vector<ImagePart>;

Site site_of_image(Site site, const ImageName& name) {
  site.image_bucket = image_bucket_name(site.project, name);
  return site;
}

bool suits_google(const ImageName& name) {
  const std::string& text = name.text();
  return text.size() <= 63 && !text.ends_with('-') &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
}

Result<> or_present(const Result<Value>& made) {
  return made || made.error().code == "exists" ? Result<>{} : Failure(made.error());
}

// Of an image or a machine type. An image need not say.
std::optional<Architecture> architecture_in(const Value& item) {
  const std::string& said = item["architecture"].text();
  if (said == "ARM64") return Architecture::arm64;
  return said == "X86_64" ? std::optional(Architecture::x86_64) : std::nullopt;
}

ImagePart labelled_part(PartRole role, std::string kind, const Value& item) {
  return {.role = role,
          .kind = std::move(kind),
          .id = link_of(item["selfLink"].text()),
          .token = item["labels"][label::build].text()};
}

Result<Parts> find_builder_vms(const Site& site, const ImageName& name) {
  Parts parts;
  const Query marked{{"filter", fmt::format(R"(labels.{} = "{}")", label::image, name)}};
  for (const Value& vm : NEAP_TRY(site.api->list_everywhere(site.project, "instances", marked))) {
    parts.push_back(labelled_part(PartRole::builder, "instance", vm));
    parts.back().state = vm["status"].text() == "TERMINATED" ? PartState::still : PartState::busy;
  }
  return parts;
}

Result<Parts> find_builder_accounts(const Site& site, const ImageName& name) {
  Parts parts;
  const Call all{.path = site.link("serviceAccounts"), .service = Service::iam};
  for (const Value& account : NEAP_TRY(site.api->list(all, "accounts"))) {
    const std::string& email = account["email"].text();
    if (account["description"].text() != builder_description(name) || !email.starts_with(builder_prefix)) continue;
    parts.push_back({.kind = "service-account",
                     .id = site.link("serviceAccounts/" + email),
                     .token = email.substr(builder_prefix.size(), email.find('@') - builder_prefix.size())});
  }
  return parts;
}

Result<Parts> find_made_image(const Site& site, const ImageName& name) {
  const auto image = site.api->get(site.link("global/images/" + name.text()));
  NEAP_TRY(or_missing(image));
  if (!image || (*image)["labels"][label::image].text() != name.text()) return Parts{};
  ImagePart part = labelled_part(PartRole::image, "image", *image);
  const std::string& status = (*image)["status"].text();
  part.name = name.text();
  part.state = status == "READY"      ? PartState::still
               : status == "PENDING"  ? PartState::busy
               : status == "DELETING" ? PartState::ending
                                      : PartState::broken;
  if (part.state == PartState::broken) part.fault = status;
  return Parts{part};
}

Result<Parts> find_image_bucket(const Site& site, const ImageName& name) {
  const std::string bucket = image_bucket_name(site.project, name);
  const auto described = describe_bucket(site, bucket);
  NEAP_TRY(or_missing(described));
  return described ? Parts{{.role = PartRole::store, .kind = "store", .id = bucket}} : Parts{};
}

class GoogleImages final : public Images {
 public:
  explicit GoogleImages(Site site) : site_(std::move(site)) {}

  Location location() const override {
    return {.provider = ProviderKind::gcp, .home = site_.home, .project = site_.project};
  }
  Duration lag() const override { return 1min; }

  Result<std::vector<ImageName>> names() override {
    Value::List items =
        NEAP_TRY(api().list({.path = "b",
                             .service = Service::storage,
                             .query = {{"project", site_.project}, {"prefix", std::string(image_bucket_prefix)}}}));
    // Someone may have deleted a store.
    const Query marked{{"filter", fmt::format("labels.{}:*", label::image)}};
    std::ranges::move(NEAP_TRY(api().list({.path = site_.link("global/images"), .query = marked})),
                      std::back_inserter(items));
    std::ranges::move(NEAP_TRY(api().list_everywhere(site_.project, "instances", marked)), std::back_inserter(items));
    std::set<ImageName> all;
    for (const Value& item : items) all.emplace(item["labels"][label::image].text());
    all.erase(ImageName());
    return std::vector(all.begin(), all.end());
  }

  Result<Parts> find(const ImageName& name) override {
    if (!suits_google(name)) return Parts{};
    constexpr std::array finders{find_builder_vms, find_builder_accounts, find_made_image, find_image_bucket};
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
    for (const Value& disk : NEAP_TRY(api().list_everywhere(site_.project, "disks"))) {
      if (!disk["sourceImage"].exists() || link_of(disk["sourceImage"].text()) != image.id) continue;
      const std::string& cluster = disk["labels"][label::cluster].text();
      users.insert(cluster.empty() ? "the disk " + disk["name"].text() : "the cluster " + cluster);
    }
    return std::vector(users.begin(), users.end());
  }

  // Google keeps none of a VM that has stopped.
  Result<std::string> console_output(const ImagePart& builder) override {
    if (builder.state != PartState::busy) return "";
    return NEAP_TRY(api().get(builder.id + "/serialPort"))["contents"].text();
  }

  Result<ImageRecipe> resolve(const ImageName& name, ImageRecipe recipe) override {
    NEAP_TRY(check_name(name));
    GcpImageSettings& gcp = recipe.gcp;
    gcp.project = site_.project;
    if (!recipe.parent.contains('/')) recipe.parent = site_.link("global/images/" + recipe.parent);
    const Value parent = NEAP_TRY(look_up(link_of(recipe.parent), "image"));
    recipe.parent = link_of(parent["selfLink"].text());
    const int least = static_cast<int>(parent["diskSizeGb"].number());
    if (recipe.disk_gib == 0) recipe.disk_gib = least;
    if (recipe.disk_gib < least) {
      return fail("bad_value",
                  fmt::format("a RootVolume of {} GiB cannot hold the image {}", recipe.disk_gib, recipe.parent),
                  fmt::format("give it a Size of at least {}", least));
    }
    const Value type = NEAP_TRY(
        look_up(site_.link(fmt::format("zones/{}/machineTypes/{}", gcp.zone, recipe.instance_type)), "machine type"));
    recipe.architecture = architecture_in(type).value_or(Architecture::x86_64);
    if (const auto made_for = architecture_in(parent); made_for && made_for != recipe.architecture) {
      return fail("wrong_architecture",
                  fmt::format("the image {} is for {}, but {} is {}", recipe.parent, name_of(*made_for),
                              recipe.instance_type, name_of(recipe.architecture)),
                  "choose a machine type of the image's architecture");
    }
    if (!gcp.subnetwork.empty() && !gcp.subnetwork.contains('/'))
      gcp.subnetwork = site_.link(fmt::format("regions/{}/subnetworks/{}", region_of(gcp.zone), gcp.subnetwork));
    if (!gcp.subnetwork.empty()) NEAP_TRY(look_up(link_of(gcp.subnetwork), "subnetwork"));
    return recipe;
  }

  Result<std::string> fetch(const std::string& source) override {
    constexpr std::string_view scheme = "gs://";
    if (source.starts_with("https://")) return net::download(source, 5min);
    const auto slash = source.find('/', scheme.size());
    if (!source.starts_with(scheme) || slash == std::string::npos)
      return fail("bad_value", "Google Cloud cannot fetch it", "write gs://BUCKET/OBJECT, an https:// URL or a path");
    return NEAP_TRY(api().send({.path = fmt::format("b/{}/o/{}", source.substr(scheme.size(), slash - scheme.size()),
                                                    net::url_encode(source.substr(slash + 1))),
                                .service = Service::storage,
                                .query = {{"alt", "media"}}}))
        .body;
  }

  // The store refuses to use a bucket that is another project's.
  Result<> make_store(const ImageRecord& record) override {
    return or_present(api().call({.method = "POST",
                                  .path = "b",
                                  .service = Service::storage,
                                  .query = {{"project", site_.project}},
                                  .body = image_bucket_body(record)}));
  }

  Result<> launch(const ImageRecord& record) override {
    if (record.recipe.gcp.account.empty()) {
      const Value body = object({{"accountId", fmt::format("{}{}", builder_prefix, record.token)},
                                 {"serviceAccount", object({{"description", builder_description(record.name)}})}});
      NEAP_TRY(or_present(api().call(
          {.method = "POST", .path = site_.link("serviceAccounts"), .service = Service::iam, .body = body})));
    }
    const std::string bucket = image_bucket_name(site_.project, record.name);
    NEAP_TRY(edit_policy(api(), Service::storage, "b/" + bucket,
                         [&](const Value& policy) { return with_bindings(policy, builder_bindings(record)); }));
    const Call insert{.method = "POST",
                      .path = site_.link(fmt::format("zones/{}/instances", record.recipe.gcp.zone)),
                      .body = builder_body(record, head_startup_script(boot_data_of(record), bucket))};
    // A new account is not yet known everywhere.
    return persist([&] { return or_present(api().change(insert)); },
                   [&](const Error& error) {
                     return record.recipe.gcp.account.empty() &&
                            (error.cause.contains("SERVICE_ACCOUNT") || error.cause.contains("serviceAccount"));
                   });
  }

  Result<> capture(const ImageRecord& record, const ImagePart& /*builder*/) override {
    const auto made = api().change({.method = "POST", .path = site_.link("global/images"), .body = image_body(record)});
    return failed_with(made, {"exists"}) ? check_name(record.name) : or_present(made);
  }

  Result<> remove(const ImageName& /*name*/, const ImagePart& part) override {
    if (part.role == PartRole::store) return delete_bucket(site_, part.id);
    if (part.role == PartRole::support)
      return or_missing(api().call({.method = "DELETE", .path = part.id, .service = Service::iam}));
    return or_missing(api().change({.method = "DELETE", .path = part.id}));
  }

 private:
  Api& api() const { return *site_.api; }

  Result<Value> look_up(const std::string& link, std::string_view noun) const {
    auto found = api().get(link);
    if (!failed_with(found, {"not_found"})) return found;
    return fail("not_found", fmt::format("the {} {} does not exist", noun, link),
                "check its name, its place and its project");
  }

  Result<> check_name(const ImageName& name) const {
    if (!suits_google(name)) {
      return fail("bad_name", fmt::format("Google allows no image the name {}", name),
                  "choose one of at most 63 lower-case letters, digits and inner dashes with --name");
    }
    const auto holder = api().get(site_.link("global/images/" + name.text()));
    if (!holder || (*holder)["labels"][label::image].text() == name.text()) return or_missing(holder);
    return fail("image_exists", fmt::format("the project has an image {} that neap did not build", name),
                "choose another name with --name");
  }

  Site site_;
};

}  // namespace

std::unique_ptr<Images> open_images(Site site) { return std::make_unique<GoogleImages>(std::move(site)); }

Result<std::unique_ptr<BuilderMachine>> open_builder_machine(const BootData& boot) {
  return open_builder_guest(
      std::make_unique<BucketStore>(site_of_image(NEAP_TRY(open_own_site({})), ImageName(boot.image))));
}

}  // namespace neap::provider::gcp
