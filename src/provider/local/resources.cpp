#include "provider/local/resources.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "base/digest.h"
#include "provider/local/helpers.h"
#include "provider/local/host.h"
#include "provider/local/host_socket.h"
#include "provider/local/paths.h"
#include "provider/local/preflight.h"
#include "sandbox/id_map.h"

namespace neap::provider::local {
namespace {

const ResourceKey network_resource{.kind = "network", .name = "network"};
constexpr auto storage_kind = "storage";
constexpr auto debris_kind = "debris";

enum Stage { store_stage, folder_stage, debris_stage, network_stage, node_stage, head_stage };

// Those of both specs, once each. `spec` decides about one that both have.
std::map<std::string, Deletion> storage_of(const Desired& desired) {
  std::map<std::string, Deletion> storage;
  for (const auto& mount : desired.spec.mounts) storage.emplace(mount.name, mount.deletion);
  if (!desired.other) return storage;
  for (const auto& mount : desired.other->mounts) storage.emplace(mount.name, mount.deletion);
  return storage;
}

HostConfig host_config(const Desired& desired) {
  const System system = system_of(desired.spec);
  HostConfig config{.incarnation = desired.incarnation,
                    .image = system.image,
                    .user = system.user,
                    .program = program_for(desired, own_architecture),
                    .adapts = true};
  for (const auto& [name, deletion] : storage_of(desired)) config.storage.push_back(name);
  if (desired.other && system_of(*desired.other) != system) config.other = system_of(*desired.other);
  for (const Spec* spec : {&desired.spec, desired.other ? &*desired.other : &desired.spec}) {
    for (const auto& [group, own] : systems_by_group(*spec)) {
      if (std::ranges::count(config.systems(), own) == 0) config.more.push_back(own);
    }
  }
  return config;
}

// No part of it is fixed: the host process is replaced only for a demand that it cannot meet.
Marks marks_of(HostConfig config) {
  config.adapts = false;
  std::ranges::sort(config.storage);
  return {.incarnation = config.incarnation, .digest = split_digest("host", short_digest(encode(config)))};
}

std::set<std::string> demands_of(const HostConfig& config) {
  std::set<std::string> demands;
  for (const auto& [image, user] : config.systems())
    demands.insert({fmt::format("the image {}", image), fmt::format("the user {}", user)});
  for (const auto& name : config.storage) demands.insert(fmt::format("the storage {}", name));
  return demands;
}

Found found_network(const Path& cluster, const std::optional<HostConfig>& config) {
  Found network{.key = network_resource, .id = cluster / folder::run, .stage = network_stage};
  if (config) network.marks = marks_of(*config);
  if (config && !config->adapts) network.limited_to = demands_of(*config);
  return network;
}

Path folder_of(const ResourceKey& key) {
  if (key == store_resource) return folder::store;
  return (key == volume_resource ? folder::volumes : folder::storage) / folder_name(key.name);
}

Found found_folder(const Path& cluster, const ResourceKey& key, Marks marks) {
  if (key == store_resource)
    return {.key = key, .id = cluster / folder::store, .marks = std::move(marks), .stage = store_stage};
  return {.key = key,
          .id = cluster / folder_of(key) / folder::data,
          .marks = std::move(marks),
          .nature = Nature::data,
          .stage = folder_stage};
}

Result<> fill_folder(const Path& path, const Resource& resource) {
  const Owner root = sandbox::choose_id_map(sandbox::read_host_ids()).root();
  NEAP_TRY(make_directory(path));
  if (resource.key == store_resource) {
    NEAP_TRY(make_directory(path / store_key::reports, 0755, root));
    NEAP_TRY(make_directory(path / store_key::scripts));
  } else if (resource.key == volume_resource) {
    NEAP_TRY(make_directory(path / folder::data, 0755, root));
    NEAP_TRY(make_directory(path / folder::data / "home", 0755, root));
  } else {
    NEAP_TRY(make_directory(path / folder::data, 01777, root));
  }
  return write_atomically(path / folder::marks, encode(FolderMarks{resource.key.name, resource.marks}),
                          {.durable = true});
}

// Only the head has the volume, and only its root may read them.
Result<> write_secrets(const Path& volume, const std::map<std::string, std::string>& values) {
  if (values.empty() || !path_exists(volume)) return {};
  const Owner root = sandbox::choose_id_map(sandbox::read_host_ids()).root();
  const Path secrets = volume / folder::data / folder::secrets;
  NEAP_TRY(make_directory(secrets, 0700, root));
  for (const auto& [name, value] : values)
    NEAP_TRY(write_atomically(secrets / sha256_hex(name), value, {.mode = 0600, .owner = root}));
  return {};
}

// Threads share the debris folder, and so do operators until there is a store to hold a lease.
Result<Fd> lock_folders(const Path& cluster) {
  Fd lock = NEAP_TRY(open_file(cluster, O_RDONLY | O_DIRECTORY));
  NEAP_TRY(checked(TEMP_FAILURE_RETRY(flock(lock.get(), LOCK_EX)), fmt::format("lock {}", cluster)));
  return lock;
}

Result<> remove_debris(const Path& path) {
  if (remove_tree(path)) return {};
  return call_helper({"local-remove", path});
}

}  // namespace

std::vector<Resource> LocalResources::graph(const Desired& desired) const {
  const Marks plain{.incarnation = desired.incarnation};
  std::vector<Resource> all{{.key = store_resource, .marks = plain}, {.key = volume_resource, .marks = plain}};
  for (const auto& [name, deletion] : storage_of(desired)) {
    all.push_back({.key = {.kind = storage_kind, .name = name},
                   .marks = {.incarnation = desired.incarnation, .deletion = deletion}});
  }
  const HostConfig config = host_config(desired);
  Resource network{.key = network_resource,
                   .marks = marks_of(config),
                   .on_change = OnChange::replace,
                   .demands = demands_of(config)};
  for (const auto& resource : all) {
    if (resource.key.kind == storage_kind) network.needs.push_back(resource.key);
  }
  all.push_back(std::move(network));
  Resource head{.key = head_resource,
                .marks = {.incarnation = desired.incarnation, .digest = split_digest(head_digest(desired.spec), "")},
                .on_change = OnChange::replace,
                .within = network_resource};
  for (const auto& resource : all) head.needs.push_back(resource.key);
  all.push_back(std::move(head));
  return all;
}

Result<std::vector<Found>> LocalResources::find() {
  std::vector<Found> all;
  std::vector<ResourceKey> keys{store_resource, volume_resource};
  for (const auto& name : NEAP_TRY(list_directory(cluster_ / folder::storage))) {
    const auto marked = NEAP_TRY(read_document<FolderMarks>(cluster_ / folder::storage / name / folder::marks));
    if (marked && folder_name(marked->name) == name) keys.push_back({.kind = storage_kind, .name = marked->name});
  }
  for (const auto& key : keys) {
    const auto marked = NEAP_TRY(read_document<FolderMarks>(cluster_ / folder_of(key) / folder::marks));
    if (marked) all.push_back(found_folder(cluster_, key, marked->marks));
  }
  if (path_exists(cluster_ / folder::run)) NEAP_TRY(find_running(all));
  const bool only_the_shell = all.empty() && path_exists(cluster_) && NEAP_TRY(list_directory(cluster_)).empty();
  if (only_the_shell || path_exists(cluster_ / folder::debris)) {
    all.push_back({.key = {.kind = debris_kind, .name = "of an interrupted run"},
                   .id = cluster_ / folder::debris,
                   .stage = debris_stage});
  }
  return all;
}

Result<> LocalResources::find_running(std::vector<Found>& all) const {
  Found network =
      found_network(cluster_, read_document<HostConfig>(cluster_ / folder::host_config).value_or(std::nullopt));
  const auto listed = ask_host(cluster_ / folder::host_socket, {.verb = HostVerb::list});
  if (!listed) network.fault = host_is_running(cluster_) ? "its host process does not answer" : "it is not running";
  all.push_back(network);
  if (!listed) return {};
  for (const auto& [instance, digest] : listed->reply.instances) {
    if (instance.state == InstanceState::terminated) continue;
    const bool head = instance.group == head_group;
    all.push_back({.key = {.kind = head_resource.kind, .name = instance.group.text()},
                   .id = instance.id.text(),
                   .marks = {.incarnation = network.marks.incarnation, .digest = digest},
                   .nature = head ? Nature::fixture : Nature::node,
                   .stage = head ? head_stage : node_stage});
  }
  return {};
}

Result<> LocalResources::preflight(const Desired& desired) {
  for (const auto& system : host_config(desired).systems()) NEAP_TRY(check_programs(system.image));
  if (desired.spec.local.image.empty() && desired.spec.head.local_image.empty())
    NEAP_TRY(check_slurm_keys(desired.spec.scheduling));
  return call_helper({"local-probe"});
}

Result<> LocalResources::deposit_secrets(const std::map<std::string, std::string>& values) {
  secrets_ = values;
  return write_secrets(cluster_ / folder_of(volume_resource), values);
}

Result<Found> LocalResources::create(const Resource& resource, const Desired& desired, const Inventory& /*made*/) {
  if (resource.key == head_resource) return create_head(resource, systems_by_group(desired.spec).at(head_group));
  if (resource.key != network_resource) return create_folder(resource);
  NEAP_TRY(start_host(cluster_, host_config(desired)));
  return found_network(cluster_, host_config(desired));
}

Result<Found> LocalResources::create_folder(const Resource& resource) {
  NEAP_TRY(make_directory(cluster_.parent_path(), 0700));
  NEAP_TRY(make_directory(cluster_));
  const Fd alone = NEAP_TRY(lock_folders(cluster_));
  const Path path = cluster_ / folder_of(resource.key);
  if (const auto marked = NEAP_TRY(read_document<FolderMarks>(path / folder::marks))) {
    return found_folder(cluster_, resource.key, marked->marks);
  }
  const Path draft = cluster_ / folder::debris / random_hex(12);
  NEAP_TRY(fill_folder(draft, resource));
  if (resource.key == volume_resource) NEAP_TRY(write_secrets(draft, secrets_));
  NEAP_TRY(make_directory(path.parent_path()));
  const auto placed = rename_path(draft, path);
  if (!placed) NEAP_TRY(remove_tree(draft));
  rmdir((cluster_ / folder::debris).c_str());
  if (const auto marked = NEAP_TRY(read_document<FolderMarks>(path / folder::marks))) {
    return found_folder(cluster_, resource.key, marked->marks);
  }
  return fail("unmarked", fmt::format("{} is in the way, and neap did not make it", path), "move it elsewhere");
}

Result<Found> LocalResources::create_head(const Resource& resource, const System& system) {
  const LaunchRequest request{.group = head_group, .count = 1, .token = random_hex(16), .boot = {.role = Role::head}};
  const HostAnswer answer = NEAP_TRY(
      ask_host(cluster_ / folder::host_socket,
               {.verb = HostVerb::launch, .launch = request, .digest = resource.marks.digest, .system = system}));
  const LaunchOutcome& outcome = answer.reply.outcome;
  if (outcome.refusal) return Failure(*outcome.refusal);
  return Found{.key = resource.key, .id = outcome.launched.at(0).text(), .marks = resource.marks, .stage = head_stage};
}

Result<Found> LocalResources::update(const Resource& resource, const Found& found, const Desired& desired,
                                     const Inventory& /*made*/) {
  if (resource.key == network_resource) {
    HostConfig config = host_config(desired);
    config.adapts = !found.limited_to;
    NEAP_TRY(update_host(cluster_, config));
    return found_network(cluster_, config);
  }
  NEAP_TRY(write_atomically(cluster_ / folder_of(resource.key) / folder::marks,
                            encode(FolderMarks{resource.key.name, resource.marks}), {.durable = true}));
  return found_folder(cluster_, resource.key, resource.marks);
}

Result<> LocalResources::remove(const Found& found) {
  if (found.key.kind == head_resource.kind) {
    const auto asked =
        ask_host(cluster_ / folder::host_socket, {.verb = HostVerb::terminate, .ids = {InstanceId(found.id)}});
    return asked || asked.error().code == "not_running" ? Result<>{} : Failure(asked.error());
  }
  if (found.key == network_resource) NEAP_TRY(stop_host(cluster_));
  if (found.key.kind == debris_kind) return remove_folder(folder::debris);
  return remove_folder(found.key == network_resource ? folder::run : folder_of(found.key));
}

Result<> LocalResources::remove_folder(const Path& path) {
  if (!path_exists(cluster_)) return {};
  const Fd alone = NEAP_TRY(lock_folders(cluster_));
  const Path debris = cluster_ / folder::debris;
  if (path != folder::debris && path_exists(cluster_ / path)) {
    NEAP_TRY(make_directory(debris));
    NEAP_TRY(rename_path(cluster_ / path, debris / random_hex(12)));
  }
  // These go only when they are empty. The debris goes after them, so that an interrupted run still finds something.
  for (const Path& parent : {folder::volumes, folder::storage}) rmdir((cluster_ / parent).c_str());
  NEAP_TRY(remove_debris(debris));
  rmdir(cluster_.c_str());
  return {};
}

}  // namespace neap::provider::local
