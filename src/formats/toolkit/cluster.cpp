#include "formats/toolkit/cluster.h"

#include <algorithm>

#include "base/digest.h"
#include "base/text.h"
#include "formats/node_names.h"
#include "formats/spelling.h"
#include "formats/toolkit/blueprint.h"
#include "formats/toolkit/gcp/fates.h"
#include "formats/toolkit/gcp/machines.h"
#include "formats/toolkit/mounts.h"
#include "formats/toolkit/services.h"
#include "formats/toolkit/slurm_settings.h"
#include "spec/nodes.h"

namespace neap::formats::toolkit {
namespace {

// With OS Login the Toolkit's images have no default user, so neap brings one.
constexpr auto default_user = "hpc";
constexpr auto tpu_host_type = "n1-highmem-96";
constexpr Duration time_to_boot = 5min;

// What the Toolkit allows of a name, which always starts with a letter.
struct NameRule {
  std::size_t longest = 63;
  std::string_view punctuation;
};

std::vector<Fields> in_file_order(std::vector<Fields> records) {
  std::multimap<Position, Fields> ordered;
  for (Fields& record : records) ordered.emplace(record.value().position(), std::move(record));
  records.clear();
  for (auto& entry : ordered) records.push_back(std::move(entry.second));
  return records;
}

class Builder {
 public:
  Builder(const ClusterModules& modules, const Workshop& workshop, Reading& reading)
      : modules_(modules),
        controller_(modules.controller),
        workshop_(workshop),
        report_(workshop.report),
        reading_(reading),
        spec_(*reading.spec),
        mounts_(workshop.gcp != nullptr, report_) {}

  void build() {
    spec_.name = ClusterName(modules_.deployment_name);
    spec_.user = default_user;
    spec_.conventions = Conventions::toolkit;
    name_cluster();
    if (workshop_.gcp != nullptr) read_gcp_controller(controller_, *workshop_.gcp);
    mounts_.add(controller_, "network_storage", "");
    add_head();
    add_compute_scripts();
    add_partitions();
    for (const Fields& login : modules_.is_v5 ? modules_.v5_logins : in_file_order(controller_.records("login_nodes")))
      add_login(login);
    add_global_settings(controller_, login_time_, workshop_, spec_.scheduling);
    read_services(controller_, reading_);
    spec_.mounts = mounts_.all();
    check_node_names(node_groups_, report_);
  }

 private:
  std::optional<std::string> read_name(const Fields& record, std::string_view key, NameRule rule) {
    auto name = record.required_text(key);
    if (!name) return std::nullopt;
    if (!is_word(*name, "-_") || name->starts_with('-')) {
      record.refuse(key, "bad_name", "which cannot be part of a host name", "use lower-case letters and digits");
      return std::nullopt;
    }
    if (name->size() > longest_host_name) {
      record.refuse(key, "bad_name", "which is too long for a host name", "shorten it");
      return std::nullopt;
    }
    if (name->size() > rule.longest || !is_word(*name, rule.punctuation) || *name != lower_case(*name)) {
      report_.warning(
          record.position(key),
          {"toolkit_limit",
           fmt::format("{} is '{}', which neap accepts and the Toolkit does not", record.path(key), excerpt(*name)),
           fmt::format("only if the blueprint must also work there, use at most {} lower-case letters and digits",
                       rule.longest)});
    }
    return name;
  }

  void name_cluster() {
    cluster_ = name_from_deployment(modules_.deployment_name);
    if (controller_.has("slurm_cluster_name"))
      cluster_ = read_name(controller_, "slurm_cluster_name", modules_.is_v5 ? NameRule{10} : NameRule{20, "-"})
                     .value_or(cluster_);
    spec_.scheduling.controller_name = cluster_ + "-controller";
    if ((!cluster_.empty() || report_.has_errors()) && spec_.scheduling.controller_name.size() <= longest_host_name)
      return;
    report_.error(
        controller_.position("slurm_cluster_name"),
        {"bad_name",
         cluster_.empty() ? "deployment_name has no letter from a to z with which the nodes' names could start"
                          : fmt::format("the nodes' names cannot start with '{}'", excerpt(cluster_)),
         "set slurm_cluster_name to a few lower-case letters"});
  }

  Machine machine_of(const Fields& record, const std::string& otherwise) {
    const std::string type = record.text("machine_type").value_or(otherwise);
    if (is_word(type, ".-_") && type.size() <= longest_host_name) {
      reading_.instance_types.emplace(type, report_.place(record.position("machine_type")));
    } else {
      record.refuse("machine_type", "bad_value", "which is not a machine type", "write one such as n2-standard-4");
    }
    return {.instance_types = {excerpt(type)}, .local_image = workshop_.gcp == nullptr ? local_image_of(record) : ""};
  }

  // It counts only if an image of that name or family has been built here.
  std::string local_image_of(const Fields& record) {
    const Value image = record.value()["instance_image"];
    std::string reference = image["name"].is(Kind::text)     ? image["name"].text()
                            : image["family"].is(Kind::text) ? "family/" + image["family"].text()
                                                             : "";
    if (!reference.empty()) reading_.named_images.emplace(reference, report_.place(image.position()));
    return reference;
  }

  void add_gcp_part(const Fields& record, const Fields& place, Role role, std::int64_t count, Machine& machine) {
    if (workshop_.gcp == nullptr || !workshop_.evaluator.spend(record.value().weight(), record.value().position()))
      return;
    const std::string& type = machine.instance_types[0];
    machine.gcp =
        read_gcp_machine({record, place, role, cluster_, type, workshop_.extras.shape_of(type), count}, *workshop_.gcp);
    if (!record.has("neap_module")) report_written_record(record, role, modules_.is_v5);
    // It has no timeout of its own, as at Google.
    add_startup_script(record.section("metadata"), "startup-script", "metadata.d/startup-script", 0,
                       machine.actions.on_configured);
  }

  void add_script(std::string label, Position position, std::string content, std::vector<Script>& scripts) {
    if (!workshop_.evaluator.spend(content.size(), position)) return;
    reading_.scripts.emplace(label, report_.place(position));
    reading_.generated[label] = std::move(content);
    scripts.push_back({.source = std::move(label)});
  }

  // False if the setting holds no script.
  bool add_startup_script(const Fields& owner, std::string_view key, std::string_view file, int timeout,
                          std::vector<Script>& scripts) {
    if (workshop_.extras.skip_scripts && owner.value()[key].is(Kind::unknown)) return false;
    const std::string content = owner.text(key).value_or("");
    if (trim(content).empty() || trim(content) == "# no-op") return false;
    if (!workshop_.evaluator.spend(content.size(), owner.position(key))) return false;
    add_script(owner.path(key), owner.position(key), startup_script(file, content, timeout), scripts);
    return true;
  }

  static int timeout_of(const Fields& owner, std::string_view role) {
    return owner.integer(fmt::format("{}_startup_scripts_timeout", role)).value_or(time_to_boot / 1s);
  }

  static Duration boot_time_with(int timeout) { return time_to_boot + (timeout == 0 ? Duration(12h) : timeout * 1s); }

  void add_head() {
    spec_.head = machine_of(controller_, "");
    add_gcp_part(controller_, controller_, Role::head, 1, spec_.head);
    const int timeout = timeout_of(controller_, "controller");
    if (add_startup_script(controller_, "controller_startup_script", "controller.d/ghpc_startup.sh", timeout,
                           spec_.head.actions.on_configured))
      spec_.head_boot_timeout = std::max(spec_.head_boot_timeout, boot_time_with(timeout));
  }

  void add_compute_scripts() {
    JobHooks hooks = job_hooks(controller_, workshop_);
    spec_.scheduling.settings = std::move(hooks.settings);
    if (!hooks.installer.empty())
      add_script(fmt::format("each prolog and epilog of {}", controller_.label()), controller_.value().position(),
                 std::move(hooks.installer), compute_scripts_);
    add_startup_script(controller_, "compute_startup_script", "compute.d/ghpc_startup.sh",
                       timeout_of(controller_, "compute"), compute_scripts_);
  }

  void add_login(const Fields& record) {
    if (!workshop_.evaluator.spend_on(controller_.value()["login_network_storage"])) return;
    // The Toolkit's v5 has eight random characters here.
    const auto name = modules_.is_v5 ? "login-" + sha256_hex(record.label()).substr(0, 8)
                                     : read_name(record, "group_name", {.punctuation = "-"});
    if (!name) return;
    LoginPool pool{.name = fmt::format("{}-{}", cluster_, *name),
                   .count = record.integer("num_instances").value_or(1),
                   .machine = machine_of(record, "c2-standard-4"),
                   .digits = 3};
    add_gcp_part(record, record, Role::login, pool.count, pool.machine);
    const int timeout = timeout_of(controller_, "login");
    if (add_startup_script(modules_.is_v5 ? record : controller_,
                           modules_.is_v5 ? "startup_script" : "login_startup_script", "login.d/ghpc_startup.sh",
                           timeout, pool.machine.actions.on_configured))
      login_time_ = boot_time_with(timeout);
    mounts_.add(controller_, "login_network_storage", "login:" + pool.name);
    node_groups_.push_back({pool.name + "-", pool.count, fmt::format("{:03}", pool.count), record.label(),
                            record.position("group_name"), record.position("num_instances")});
    spec_.login_pools.push_back(std::move(pool));
  }

  std::optional<Nodeset> read_nodeset(const Fields& record, const Fields& partition,
                                      const std::string& partition_name) {
    if (!workshop_.evaluator.spend_on(record.value()) ||
        !workshop_.evaluator.spend_on(partition.value()["network_storage"]))
      return std::nullopt;
    const auto* const key = modules_.is_v5 ? "group_name" : "nodeset_name";
    const auto name = read_name(record, key, {modules_.is_v5 ? 6U : 14U});
    if (!name) return std::nullopt;
    const std::string prefix = modules_.is_v5 ? fmt::format("{}-{}-{}-", cluster_, partition_name, *name)
                                              : fmt::format("{}-{}-", cluster_, *name);
    const int statics = record.integer("node_count_static").value_or(0);
    Nodeset nodeset{
        .name = *name,
        .machine = machine_of(record, tpu_host_type),
        .static_nodes = {.prefix = prefix, .first = 0, .count = statics},
        .dynamic_nodes = {
            .prefix = prefix, .first = statics, .count = record.integer("node_count_dynamic_max").value_or(0)}};
    const std::int64_t count = std::int64_t{statics} + nodeset.dynamic_nodes.count;
    if (count == 0) {
      report_.warning(record.value().position(),
                      {"no_nodes", fmt::format("{} has no nodes, so it is left out", record.label()),
                       "set node_count_static or node_count_dynamic_max above 0"});
      return std::nullopt;
    }
    node_groups_.push_back({prefix, count, std::to_string(count - 1), record.label(), record.position(key),
                            record.position(statics > count / 2 ? "node_count_static" : "node_count_dynamic_max")});
    size_nodeset(record, workshop_.extras.shape_of(nodeset.machine.instance_types[0]), nodeset, report_);
    add_gcp_part(record, modules_.is_v5 ? partition : record, Role::compute, count, nodeset.machine);
    auto& scripts = nodeset.machine.actions.on_configured;
    scripts.insert(scripts.end(), compute_scripts_.begin(), compute_scripts_.end());
    add_startup_script(modules_.is_v5 ? partition : record, "startup_script", "nodeset.d/ghpc_nodeset_startup.sh",
                       modules_.is_v5 ? timeout_of(partition, "partition") : timeout_of(controller_, "compute"),
                       scripts);
    for (const Fields* owner : {&partition, &record})
      mounts_.add(*owner, "network_storage", fmt::format("{}/{}", partition_name, *name));
    return nodeset;
  }

  void index_nodesets() {
    for (const std::string_view kind : {"nodeset", "nodeset_tpu"}) {
      for (const Fields& record : controller_.records(kind)) {
        const auto [first, is_new] = records_.emplace(record.required_text("nodeset_name").value_or(""), record);
        if (kind == "nodeset_tpu" && workshop_.gcp == nullptr)
          report_.note(
              record.value().position(),
              {"not_rehearsed", fmt::format("{} has no TPUs: a local cluster gives it plain nodes", record.label()),
               "nothing to change"});
        if (is_new || first->second.label() == record.label()) continue;
        report_.warning(record.position("nodeset_name"),
                        {"name_collision",
                         fmt::format("{} and {} both become the nodeset {}, so only the first is made",
                                     first->second.label(), record.label(), excerpt(first->first)),
                         "give one a name setting; only its first 14 lower-case letters and digits count"});
      }
    }
    for (const Fields& record : controller_.records("nodeset_dyn"))
      report_.warning(record.value().position(),
                      unsupported(fmt::format("{} is a nodeset that joins at run time, which neap does not implement",
                                              record.label())));
  }

  // Gives all its nodesets, with those that live in an earlier partition.
  std::vector<Nodeset> add_nodesets(const Fields& record, Partition& partition) {
    if (modules_.is_v5) {
      for (const Fields& group : in_file_order(record.records("node_groups"))) {
        if (auto nodeset = read_nodeset(group, record, partition.name))
          partition.nodesets.push_back(*std::move(nodeset));
      }
      return partition.nodesets;
    }
    std::map<std::string, Fields> members;
    for (const auto* kind : {"partition_nodeset", "partition_nodeset_tpu"}) {
      for (const Value& name : record.texts(kind)) {
        if (const auto found = records_.find(name.text()); found != records_.end()) {
          members.insert(*found);
          continue;
        }
        report_.error(name.position(),
                      {"bad_reference", fmt::format("{} has no nodeset {}", controller_.label(), excerpt(name.text())),
                       "let the controller use the partition, or list the nodeset in its settings"});
      }
    }
    std::vector<Nodeset> all;
    for (const auto& [name, member] : members) {
      const auto [placed, is_new] = placed_.try_emplace(name);
      if (is_new) placed->second = read_nodeset(member, record, partition.name);
      if (!placed->second ||
          !workshop_.evaluator.spend(member.value()["node_conf"].weight(), record.value().position()))
        continue;
      all.push_back(*placed->second);
      if (is_new) partition.nodesets.push_back(all.back());
      for (const NodeRange* range : {&all.back().static_nodes, &all.back().dynamic_nodes}) {
        if (!is_new && range->count > 0) partition.borrowed.push_back(hostlist_in(*range));
      }
    }
    return all;
  }

  void add_partition(const Fields& record) {
    if (!workshop_.evaluator.spend(record.value()["partition_conf"].weight(), record.value().position())) return;
    const auto name = read_name(record, "partition_name", modules_.is_v5 ? NameRule{7} : NameRule{.punctuation = "-"});
    if (!name) return;
    if (equal_ignoring_case(*name, "default"))
      record.refuse("partition_name", "bad_name", "which Slurm reads as the settings of all partitions",
                    "choose another name, and set is_default");
    if (!partition_names_.insert(lower_case(*name)).second)
      return record.refuse("partition_name", "duplicate_name", "as is another partition's", "give each its own name");
    Partition partition{.name = *name,
                        .is_default = record.flag("is_default").value_or(false),
                        .exclusive = record.flag("exclusive").value_or(false)};
    const std::vector<Nodeset> nodesets = add_nodesets(record, partition);
    const auto has_static_nodes = [](const Nodeset& each) { return each.static_nodes.count > 0; };
    partition.powers_down_on_idle = partition.exclusive && std::ranges::none_of(nodesets, has_static_nodes);
    partition.settings = partition_settings(record, nodesets, report_);
    if (nodesets.empty()) {
      return report_.warning(record.value().position(),
                             {"no_nodes", fmt::format("{} has no nodes, so it is left out", record.label()),
                              "add a nodeset or a node group to its use"});
    }
    if (partition.is_default && std::exchange(has_default_, true))
      record.refuse("is_default", "bad_value", "but an earlier partition is the default", "keep it in one partition");
    spec_.scheduling.partitions.push_back(std::move(partition));
  }

  void add_partitions() {
    index_nodesets();
    for (const Fields& record : in_file_order(controller_.records(modules_.is_v5 ? "partition" : "partitions")))
      add_partition(record);
    if (!spec_.scheduling.partitions.empty() || report_.has_errors()) return;
    report_.error(controller_.value().position(),
                  {"no_queues", fmt::format("{} has no partition with nodes", controller_.label()),
                   "add a partition module to its use"});
  }

  const ClusterModules& modules_;
  const Fields& controller_;
  const Workshop& workshop_;
  Report& report_;
  Reading& reading_;
  Spec& spec_;
  Mounts mounts_;
  std::string cluster_;  // with which the nodes' names start
  std::vector<Script> compute_scripts_;
  Duration login_time_{};
  std::vector<NodeGroup> node_groups_;
  std::map<std::string, Fields> records_;
  std::map<std::string, std::optional<Nodeset>> placed_;
  std::set<std::string> partition_names_;
  bool has_default_ = false;
};

}  // namespace

std::string name_from_deployment(const std::string& deployment) {
  constexpr std::size_t longest = 10;
  std::string name;
  for (const unsigned char c : deployment) {
    if (std::islower(c) != 0 || (std::isdigit(c) != 0 && !name.empty())) name += static_cast<char>(c);
  }
  return name.substr(0, longest);
}

void describe_cluster(const ClusterModules& modules, const Workshop& workshop, Reading& reading) {
  Builder(modules, workshop, reading).build();
  // They only served to size the memory. The provider's catalogue has the last word on shapes.
  for (Partition& partition : reading.spec->scheduling.partitions) {
    for (Nodeset& nodeset : partition.nodesets) nodeset.shape = {};
  }
}

}  // namespace neap::formats::toolkit
