#include "provider/local/local.h"

#include <mutex>

#include "provider/local/directory_store.h"
#include "provider/local/helpers.h"
#include "provider/local/host_socket.h"
#include "provider/local/paths.h"
#include "provider/local/resources.h"
#include "provider/local/slurm_version.h"

namespace neap::provider::local {
namespace {

class LocalInstances final : public Instances {
 public:
  explicit LocalInstances(Path socket) : socket_(std::move(socket)) {}

  void follow(const Desired& desired) override {
    const std::scoped_lock lock(mutex_);
    systems_ = systems_by_group(desired.spec);
    other_systems_ = desired.other ? systems_by_group(*desired.other) : systems_;
  }

  Result<std::vector<Instance>> list(std::span<const InstanceId> known) override {
    const auto answer = ask_host(socket_, {.verb = HostVerb::list, .ids = {known.begin(), known.end()}});
    std::vector<Instance> instances;
    if (answer) {
      for (const auto& listed : answer->reply.instances) instances.push_back(listed.instance);
    } else if (answer.error().code == "not_running") {
      // No instance outlives the host process.
      for (const auto& id : known) instances.push_back({.id = id, .state = InstanceState::terminated});
    } else {
      return Failure(answer.error());
    }
    return instances;
  }

  Result<LaunchOutcome> launch(const LaunchRequest& request) override {
    // Named, since the host process may already have heard of a later stage of an update than the caller.
    std::unique_lock lock(mutex_);
    HostRequest asked{.verb = HostVerb::launch, .launch = request};
    if (const auto& systems = request.of_other ? other_systems_ : systems_; systems.contains(request.group))
      asked.system = systems.at(request.group);
    lock.unlock();
    return NEAP_TRY(ask_host(socket_, asked)).reply.outcome;
  }

  Result<> terminate(std::span<const InstanceId> ids) override {
    NEAP_TRY(ask_host(socket_, {.verb = HostVerb::terminate, .ids = {ids.begin(), ids.end()}}));
    return {};
  }

  Result<std::string> console_output(const InstanceId& id) override {
    return NEAP_TRY(ask_host(socket_, {.verb = HostVerb::console, .ids = {id}})).reply.console;
  }

 private:
  Path socket_;
  std::mutex mutex_;
  std::map<GroupName, System> systems_;
  std::map<GroupName, System> other_systems_;
};

class LocalFaults final : public Faults {
 public:
  explicit LocalFaults(Path cluster) : cluster_(std::move(cluster)) {}

  Result<> inject(Fault fault, const GroupName& group, const InstanceId& instance) override {
    if (const auto config = NEAP_TRY(read_document<HostConfig>(cluster_ / folder::host_config));
        config && !config->adapts) {
      return fail("unsupported", "an older neap started this cluster's host process, which cannot inject faults",
                  "make the cluster anew with neap down and neap up");
    }
    NEAP_TRY(ask_host(cluster_ / folder::host_socket,
                      {.verb = HostVerb::inject, .ids = {instance}, .fault = fault, .group = group}));
    return {};
  }

 private:
  Path cluster_;
};

// A local node claims the shape of the cloud's instance type that the file names.
class LocalCatalogue final : public Catalogue {
 public:
  Result<std::map<std::string, Shape>> shapes_of(const std::set<std::string>& instance_types) override {
    std::map<std::string, Shape> shapes;
    for (const auto& type : instance_types) {
      const auto known = known_shape(type);
      if (!known)
        return fail("unknown_instance_type", fmt::format("{} is not an instance type", type), "check its spelling");
      shapes[type] = known->shape;
      shapes[type].architecture = own_architecture;
    }
    return shapes;
  }

  Result<std::optional<std::string>> slurm_version(const Spec& spec) override {
    return slurm_version_of(systems_by_group(spec).at(head_group).image);
  }
};

class LocalAccess final : public Access {
 public:
  explicit LocalAccess(Path cluster) : cluster_(std::move(cluster)) {}

  Result<Command> exec(const Visit& visit) override {
    return enter(visit.node.instance, visit.as_root ? "root" : visit.user, visit.argv);
  }

  // The host has no route to the nodes, so the client runs on the head, with the user's own key.
  Result<Command> ssh(const Visit& visit) override {
    std::vector<std::string> argv{"ssh"};
    argv.insert(argv.end(), visit.ssh_options.begin(), visit.ssh_options.end());
    argv.insert(argv.end(), {"--", fmt::format("{}@{}", visit.user, visit.node.name)});
    argv.insert(argv.end(), visit.argv.begin(), visit.argv.end());
    return enter(visit.head, visit.user, argv);
  }

 private:
  Command enter(const InstanceId& instance, const std::string& user, const std::vector<std::string>& argv) const {
    Command command = helper_command({"local-enter", cluster_, instance.text(), user});
    command.argv.insert(command.argv.end(), argv.begin(), argv.end());
    return command;
  }

  Path cluster_;
};

// No other tool makes clusters here.
class LocalLeftovers final : public Leftovers {
 public:
  explicit LocalLeftovers(Path home) : home_(std::move(home)) {}

  Result<std::vector<Remains>> find_all() override {
    std::vector<Remains> all;
    for (const auto& name : NEAP_TRY(local::list_clusters(home_)))
      add_if_headless(name, NEAP_TRY(LocalResources(home_ / clusters_folder / name.text()).find()), all);
    return all;
  }
  Result<Remains> find(const std::string& deployment) override { return Remains{deployment}; }
  Result<> remove(std::span<const Found> /*found*/) override { return {}; }

 private:
  Path home_;
};

}  // namespace

Cluster open_cluster(const Path& home, const ClusterName& name) {
  const Path cluster = home / clusters_folder / name.text();
  return {.store = std::make_unique<DirectoryStore>(cluster / folder::store),
          .instances = std::make_unique<LocalInstances>(cluster / folder::host_socket),
          .resources = std::make_unique<LocalResources>(cluster),
          .catalogue = std::make_unique<LocalCatalogue>(),
          .access = std::make_unique<LocalAccess>(cluster),
          .faults = std::make_unique<LocalFaults>(cluster),
          .location = {.home = home}};
}

Result<std::vector<ClusterName>> list_clusters(const Path& home) {
  std::vector<ClusterName> names;
  for (auto& name : NEAP_TRY(list_directory(home / clusters_folder))) names.emplace_back(std::move(name));
  return names;
}

Grounds open_grounds(const Path& home) { return {{.home = home}, std::make_unique<LocalLeftovers>(home)}; }

HeadView open_head_view() {
  return {.store = std::make_unique<DirectoryStore>(inside::store),
          .instances = std::make_unique<LocalInstances>(inside::host_socket)};
}

}  // namespace neap::provider::local
