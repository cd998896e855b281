#include "provider/local/images.h"

#include <sys/reboot.h>
#include <unistd.h>

#include <algorithm>

#include "protocol/layout.h"
#include "provider/local/builder_host.h"
#include "provider/local/directory_store.h"
#include "provider/local/helpers.h"
#include "provider/local/host.h"
#include "provider/local/local.h"
#include "provider/local/paths.h"
#include "provider/local/preflight.h"
#include "sandbox/id_map.h"

namespace neap::provider::local {
namespace {

// Its files may belong to any of the sandbox's users. The name goes first, so that none is found half deleted.
Result<> discard(const Path& path) {
  const Path debris = path.parent_path() / folder::debris;
  for (const bool has_moved : {false, true}) {
    if (has_moved && path_exists(path)) NEAP_TRY(rename_path(path, debris));
    if (!remove_tree(debris)) NEAP_TRY(call_helper({"local-remove", debris}));
  }
  return {};
}

class LocalImages final : public Images {
 public:
  explicit LocalImages(Path home) : home_(std::move(home)) {}

  Location location() const override { return {.home = home_}; }
  Duration lag() const override { return 0s; }

  Result<std::vector<ImageName>> names() override {
    std::vector<ImageName> all;
    for (auto& name : NEAP_TRY(list_directory(home_ / images_folder))) all.emplace_back(std::move(name));
    return all;
  }

  Result<std::vector<ImagePart>> find(const ImageName& name) override {
    const Path image = folder_of(name);
    std::vector<ImagePart> parts;
    for (const auto& entry : NEAP_TRY(list_directory(image))) {
      if (entry.starts_with(disk_prefix)) {
        parts.push_back({.role = PartRole::builder,
                         .kind = "instance",
                         .id = image / entry,
                         .token = entry.substr(disk_prefix.size()),
                         .state = host_is_running(image) ? PartState::busy : PartState::still});
      } else if (entry.starts_with(layer_prefix)) {
        parts.push_back({.role = PartRole::image,
                         .kind = "image",
                         .id = entry,
                         .token = entry.substr(layer_prefix.size()),
                         .name = image / entry});
      }
    }
    if (path_exists(image)) parts.push_back({.role = PartRole::store, .kind = "store", .id = image});
    return parts;
  }

  std::unique_ptr<ObjectStore> store(const ImageName& name) override {
    return std::make_unique<DirectoryStore>(folder_of(name) / folder::store);
  }

  // The layer is read for as long as they exist, and never copied.
  Result<std::vector<std::string>> users_of(const ImagePart& image) override {
    std::vector<std::string> users;
    for (const ClusterName& cluster : NEAP_TRY(list_clusters(home_))) {
      const Path config = home_ / clusters_folder / cluster.text() / folder::host_config;
      const auto systems = NEAP_TRY(read_document<HostConfig>(config)).value_or(HostConfig{}).systems();
      if (std::ranges::count(systems, image.name, &System::image) > 0)
        users.push_back(fmt::format("the cluster {}", cluster));
    }
    for (const ImageName& other : NEAP_TRY(names())) {
      for (const auto& entry : NEAP_TRY(list_directory(folder_of(other)))) {
        std::error_code none;
        if (read_symlink(folder_of(other) / entry / sandbox::parent_link, none) == image.name)
          users.push_back(fmt::format("the image {}", other));
      }
    }
    return users;
  }

  Result<std::string> console_output(const ImagePart& builder) override {
    return read_file(Path(builder.id).parent_path() / folder::host_log);
  }

  Result<ImageRecipe> resolve(const ImageName& /*name*/, ImageRecipe recipe) override {
    recipe.architecture = own_architecture;
    NEAP_TRY(check_root(recipe.parent));
    NEAP_TRY(call_helper({"local-probe"}));
    return recipe;
  }

  Result<std::string> fetch(const std::string& source) override {
    const std::string origin = source.substr(0, source.find('/', source.find("://") + 3));
    return fail(
        "not_rehearsed", "a local build fetches nothing",
        source.starts_with("arn:") ? "remove the component, or build on AWS" : fmt::format("add --map {}=DIR", origin));
  }

  Result<> make_store(const ImageRecord& record) override {
    const Path store = folder_of(record.name) / folder::store;
    NEAP_TRY(make_directory(home_ / images_folder, 0700));
    return make_directory(store / store_key::reports, 0755, sandbox::choose_id_map(sandbox::read_host_ids()).root());
  }

  Result<> launch(const ImageRecord& record) override { return start_builders_host(folder_of(record.name), record); }

  Result<> capture(const ImageRecord& record, const ImagePart& builder) override {
    const Path layer = folder_of(record.name) / fmt::format("{}{}", layer_prefix, record.token);
    const auto renamed = rename_path(builder.id, layer);
    return path_exists(layer) ? Result<>{} : renamed;
  }

  Result<> remove(const ImageName& name, const ImagePart& part) override {
    const Path image = folder_of(name);
    if (part.role == PartRole::image) return discard(part.name);
    NEAP_TRY(stop_host(image));
    if (part.role == PartRole::builder) return discard(part.id);
    NEAP_TRY(discard(image / folder::store));
    return remove_tree(image);
  }

 private:
  Path folder_of(const ImageName& name) const { return home_ / images_folder / name.text(); }

  Path home_;
};

class LocalBuilder final : public BuilderMachine {
 public:
  ObjectStore& store() override { return store_; }
  // In a PID namespace of its own, this ends just that namespace, and tells the host process why.
  Result<> reboot() override { return checked(::reboot(RB_AUTOBOOT), "reboot"); }
  // Every boot of a sandbox is a first one, and brings its own neap.
  Result<> generalise() override { return remove_tree(layout::boot_data); }

 private:
  DirectoryStore store_{inside::store};
};

}  // namespace

std::unique_ptr<Images> open_images(const Path& home) { return std::make_unique<LocalImages>(home); }

std::unique_ptr<BuilderMachine> open_builder_machine() { return std::make_unique<LocalBuilder>(); }

Result<std::optional<Path>> find_image(const Path& home, const std::string& reference) {
  LocalImages images(home);
  std::optional<std::pair<Time, Path>> newest_of_family;
  for (const ImageName& name : NEAP_TRY(images.names())) {
    for (const ImagePart& part : NEAP_TRY(images.find(name))) {
      if (part.role != PartRole::image) continue;
      if (part.id == reference || name.text() == reference) return part.name;
      const Path stored = Path(part.name).parent_path() / folder::store / store_key::image_record;
      const auto record = NEAP_TRY(read_document<ImageRecord>(stored));
      if (!record || reference != "family/" + record->recipe.gcp.family) continue;
      newest_of_family = std::max(newest_of_family, std::optional(std::pair(record->started, Path(part.name))));
    }
  }
  return newest_of_family ? std::optional(newest_of_family->second) : std::nullopt;
}

}  // namespace neap::provider::local
