#include "provider/local/local.h"

#include "provider/local/directory_store.h"
#include "provider/local/helpers.h"
#include "provider/local/host_socket.h"
#include "provider/local/paths.h"
#include "provider/local/resources.h"

namespace neap::provider::local {
namespace {

class LocalInstances final : public Instances {
 public:
  explicit LocalInstances(Path socket) : socket_(std::move(socket)) {}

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
    return NEAP_TRY(ask_host(socket_, {.verb = HostVerb::launch, .launch = request})).reply.outcome;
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
};

// A local node claims the shape of the cloud's instance type that the file names.
class LocalCatalogue final : public Catalogue {
 public:
  Result<std::map<std::string, Shape>> shapes_of(const std::set<std::string>& instance_types) override {
    std::map<std::string, Shape> shapes;
    for (const auto& type : instance_types) {
      const auto known = ec2_shape(type);
      if (!known)
        return fail("unknown_instance_type", fmt::format("{} is not an instance type", type), "check its spelling");
      shapes[type] = known->shape;
    }
    return shapes;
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
    std::vector<std::string> argv{"ssh", "--", fmt::format("{}@{}", visit.user, visit.node.name)};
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

}  // namespace

Cluster open_cluster(const Path& home, const ClusterName& name) {
  const Path cluster = home / clusters_folder / name.text();
  return {.store = std::make_unique<DirectoryStore>(cluster / folder::store),
          .instances = std::make_unique<LocalInstances>(cluster / folder::host_socket),
          .resources = std::make_unique<LocalResources>(cluster),
          .catalogue = std::make_unique<LocalCatalogue>(),
          .access = std::make_unique<LocalAccess>(cluster),
          .location = {.home = home}};
}

Result<std::vector<ClusterName>> list_clusters(const Path& home) {
  std::vector<ClusterName> names;
  for (auto& name : NEAP_TRY(list_directory(home / clusters_folder))) names.emplace_back(std::move(name));
  return names;
}

HeadView open_head_view() {
  return {.store = std::make_unique<DirectoryStore>(inside::store),
          .instances = std::make_unique<LocalInstances>(inside::host_socket)};
}

}  // namespace neap::provider::local
