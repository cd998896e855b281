#include "formats/toolkit/slurm_settings.h"

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "formats/slurm_keys.h"
#include "formats/spelling.h"
#include "formats/toolkit/blueprint.h"
#include "formats/toolkit/gcp/templates.h"

namespace neap::formats::toolkit {
namespace {

constexpr Duration toolkit_timer = 300s;
// Slurm keeps these in 16 bits, of which the top values mean "unset".
constexpr std::int64_t longest_timeout = 65533;

auto find_setting(auto& settings, std::string_view key) {
  return std::ranges::find_if(settings, [&](const SlurmSetting& each) { return equal_ignoring_case(each.key, key); });
}

std::optional<std::int64_t> number_of(const SlurmSettings& settings, std::string_view key) {
  const auto found = find_setting(settings, key);
  return found == settings.end() ? std::nullopt : parse_integer(found->value);
}

void remove_setting(SlurmSettings& settings, std::string_view key) {
  if (const auto found = find_setting(settings, key); found != settings.end()) settings.erase(found);
}

std::optional<std::string> slurm_value(const Fields& conf, const std::string& key) {
  std::vector<std::string> parts;
  for (const Value& part : conf.texts(key)) parts.push_back(part.text());
  std::string value = fmt::format("{}", fmt::join(parts, ","));
  if (!has_control_character(value) && !value.contains('"')) return parts.empty() ? std::nullopt : std::optional(value);
  conf.refuse(key, "bad_slurm_setting", "which holds a double quote or a control character",
              "write the value on one line and without double quotes; neap quotes it for Slurm");
  return std::nullopt;
}

// A null takes a computed setting away.
void apply_conf(const Fields& conf, SlurmLine line, std::string_view owned_by_neap, SlurmSettings& settings,
                Report& report) {
  constexpr std::size_t most_settings = 200;
  if (conf.value().entries().size() > most_settings) {
    return report.error(conf.value().position(),
                        {"bad_value", fmt::format("{} has more settings than Slurm knows", conf.label()),
                         fmt::format("keep to {}", most_settings)});
  }
  for (const auto& [key, value] : conf.value().entries()) {
    const auto is_key = [&](std::string_view name) { return equal_ignoring_case(name, key); };
    if (!is_word(key, "_")) {
      report.error(value.position(),
                   {"bad_slurm_setting", fmt::format("{} is not the name of a Slurm parameter", conf.path(key)),
                    "write 'Name: value', with only letters, digits and _ in the name"});
    } else if (std::ranges::any_of(words_of(owned_by_neap), is_key)) {
      report.error(
          value.position(),
          {"reserved_slurm_setting",
           fmt::format("{} cannot be set: neap needs its own value to run the cluster", conf.path(key)), "remove it"});
    } else {
      check_slurm_key(line, key, value.position(), report);
      remove_setting(settings, key);
      if (auto text = slurm_value(conf, key)) settings.push_back({key, *std::move(text)});
    }
  }
}

void attach_gpus(const Fields& record, Nodeset& nodeset) {
  const Accelerator card = accelerator_of(record);
  nodeset.attached_gpus = card.count;
  std::string_view model = card.type;
  for (const std::string_view maker : {"nvidia-", "tesla-"}) {
    if (model.starts_with(maker)) model.remove_prefix(maker.size());
  }
  nodeset.attached_gpu_model = model;
}

std::int64_t memory_per_cpu(const Nodeset& nodeset) {
  const Shape& shape = nodeset.shape;
  const auto cpus =
      number_of(nodeset.settings, "CPUs").value_or(shape.vcpus / (nodeset.multithreading ? 1 : shape.threads_per_core));
  return number_of(nodeset.settings, "RealMemory").value_or(nodeset.schedulable_memory_mib.value_or(0)) /
         std::max<std::int64_t>(cpus, 1);
}

struct CloudParameter {
  std::string_view name;
  std::string_view slurm_key;  // none for what needs a topology.conf, or a list without commas
  bool needs_cloud = false;    // for its hardware or cgroups
};

constexpr CloudParameter cloud_parameters[] = {
    {"no_comma_params", "", true},         {"private_data", "PrivateData"},
    {"prolog_flags", "PrologFlags", true}, {"resume_rate", "ResumeRate"},
    {"resume_timeout", "ResumeTimeout"},   {"scheduler_parameters", "SchedulerParameters"},
    {"slurmd_timeout", "SlurmdTimeout"},   {"suspend_rate", "SuspendRate"},
    {"suspend_timeout", "SuspendTimeout"}, {"switch_type", "SwitchType", true},
    {"topology_param", "", true},          {"topology_plugin", "", true},
    {"tree_width", "TreeWidth", true},     {"unkillable_step_timeout", "UnkillableStepTimeout"}};

SlurmSettings read_cloud_parameters(const Fields& parameters, bool is_on_gcp) {
  std::vector<std::string_view> names;
  SlurmSettings settings;
  for (const auto& [name, key, needs_cloud] : cloud_parameters) {
    names.push_back(name);
    if (!parameters.has(name)) continue;
    if (needs_cloud && !is_on_gcp) {
      parameters.report().note(parameters.position(name), not_rehearsed(parameters.path(name)));
    } else if (name == "no_comma_params") {
      parameters.needless(name, "neap merges its own options with the blueprint's");
    } else if (key.empty()) {
      parameters.unsupported(name, "neap writes no topology.conf");
    } else if (name.ends_with("_rate") || name.ends_with("_timeout") || name == "tree_width") {
      if (const auto number = parameters.integer(name))
        settings.push_back({std::string(key), std::to_string(std::min<std::int64_t>(*number, longest_timeout))});
    } else if (const auto text = slurm_value(parameters, std::string(name))) {
      settings.push_back({std::string(key), *text});
    }
  }
  parameters.expect_among(names);
  return settings;
}

}  // namespace

bool is_multithreaded(const Fields& record) {
  if (const auto enabled = record.flag("enable_smt")) return *enabled;
  if (const auto disabled = record.flag("disable_smt")) return !*disabled;
  if (!record.has("advanced_machine_features")) return false;
  const Fields features = record.section("advanced_machine_features");
  features.expect_only({"enable_nested_virtualization", "enable_uefi_networking", "performance_monitoring_unit",
                        "threads_per_core", "turbo_mode", "visible_core_count"});
  return features.integer("threads_per_core", 1) != 1;
}

Accelerator accelerator_of(const Fields& record) {
  const auto cards = record.records(record.has("guest_accelerator") ? "guest_accelerator" : "gpu");
  if (cards.empty()) return {};
  cards[0].expect_only({"type", "count"});
  Accelerator card{cards[0].required_text("type").value_or("gpu"), cards[0].integer("count").value_or(0)};
  if (!is_word(card.type, "-_"))
    cards[0].refuse("type", "bad_value", "which is not a type of GPU", "write one such as nvidia-tesla-t4");
  constexpr int most_gpus = 64;
  if (card.count > most_gpus) cards[0].refuse("count", "bad_value", "more than a machine can have", "write 1 to 16");
  return card;
}

void size_nodeset(const Fields& record, const Shape& shape, Nodeset& nodeset, Report& report) {
  nodeset.shape = shape;
  nodeset.multithreading = is_multithreaded(record);
  // What the Toolkit leaves to the operating system.
  nodeset.schedulable_memory_mib = std::max(shape.memory_mib - 400 - 30 * (shape.memory_mib / 1024), 1);
  attach_gpus(record, nodeset);
  apply_conf(record.section("node_conf"), SlurmLine::node, "NodeName NodeAddr NodeHostname State", nodeset.settings,
             report);
}

SlurmSettings partition_settings(const Fields& record, std::span<const Nodeset> nodesets, Report& report) {
  constexpr std::int64_t least_memory = 100;
  std::int64_t memory = std::numeric_limits<int>::max();
  for (const Nodeset& nodeset : nodesets) memory = std::min(memory, memory_per_cpu(nodeset));
  SlurmSettings settings{{"DefMemPerCPU", std::to_string(std::max(memory, least_memory))}};
  if (const auto idle = record.integer("suspend_time", std::numeric_limits<int>::min());
      idle && *idle * 1s != toolkit_timer)
    settings.push_back({"SuspendTime", *idle < 0 ? "INFINITE" : std::to_string(*idle)});
  if (const auto time = record.integer("resume_timeout", 1))
    settings.push_back({"ResumeTimeout", std::to_string(*time)});
  if (const auto time = record.integer("suspend_timeout", 1))
    settings.push_back({"SuspendTimeout", std::to_string(*time)});
  apply_conf(record.section("partition_conf"), SlurmLine::partition, "Nodes PartitionName", settings, report);
  // Slurm takes only one of the two.
  if (find_setting(settings, "DefMemPerNode") != settings.end()) remove_setting(settings, "DefMemPerCPU");
  for (const char* key : {"ResumeTimeout", "SuspendTimeout"}) {
    if (number_of(settings, key) > longest_timeout)
      find_setting(settings, key)->value = std::to_string(longest_timeout);
  }
  return settings;
}

void add_global_settings(const Fields& controller, Duration login_time, const Workshop& workshop,
                         Scheduling& scheduling) {
  const bool is_on_gcp = workshop.gcp != nullptr;
  scheduling.idle_time = toolkit_timer;
  scheduling.by_memory = true;
  SlurmSettings settings = read_cloud_parameters(controller.section("cloud_parameters"), is_on_gcp);
  for (SlurmSetting& each : is_on_gcp ? template_settings(controller, workshop.extras) : SlurmSettings{}) {
    if (find_setting(settings, each.key) == settings.end()) settings.push_back(std::move(each));
  }
  const std::int64_t usual =
      std::max<std::int64_t>(number_of(settings, "ResumeTimeout").value_or(toolkit_timer / 1s), 1);
  remove_setting(settings, "ResumeTimeout");
  // neap has one deadline for every boot, and Slurm gives up sooner on the partitions that want that.
  std::int64_t longest = std::max<std::int64_t>(usual, login_time / 1s);
  for (const Partition& partition : scheduling.partitions)
    longest = std::max(longest, number_of(partition.settings, "ResumeTimeout").value_or(0));
  scheduling.boot_timeout = longest * 1s;
  for (Partition& partition : scheduling.partitions) {
    if (usual != longest && find_setting(partition.settings, "ResumeTimeout") == partition.settings.end())
      partition.settings.push_back({"ResumeTimeout", std::to_string(usual)});
  }
  scheduling.settings.push_back({{"SelectTypeParameters", "CR_Core_Memory"}});
  for (const SlurmSetting& setting : settings) scheduling.settings.push_back({setting});
}

}  // namespace neap::formats::toolkit
