#include "formats/toolkit/outputs.h"

#include <algorithm>

#include "base/text.h"
#include "formats/toolkit/gcp/modules.h"
#include "formats/toolkit/gcp/storage.h"

namespace neap::formats::toolkit {
namespace {

Value with(const Fields& inputs, Value::Map more) {
  more.insert(inputs.value().entries().begin(), inputs.value().entries().end());
  return Value::of_map(std::move(more)).at(inputs.value().position());
}

Value nodeset_record(const Fields& inputs) {
  constexpr std::size_t longest_name = 14;
  std::string name = inputs.text("name").value_or(inputs.label());
  std::erase_if(name, [](unsigned char c) { return std::islower(c) == 0 && std::isdigit(c) == 0; });
  return with(inputs, {{"nodeset_name", Value::of_text(name.substr(0, longest_name)).at(inputs.position("name"))}});
}

Value login_record(const Fields& inputs) {
  std::string name = lower_case(inputs.text("name_prefix").value_or(inputs.label()));
  std::ranges::replace(name, '_', '-');
  return with(inputs, {{"group_name", Value::of_text(name).at(inputs.position("name_prefix"))}});
}

Value::Map partition_outputs(const Fields& inputs) {
  Value::Map outputs;
  Value::Map names;
  for (const std::string kind : {"nodeset", "nodeset_tpu", "nodeset_dyn"}) {
    Value::List records;
    Value::List own_names;
    for (const Fields& nodeset : inputs.records(kind)) {
      records.push_back(nodeset.value());
      own_names.push_back(nodeset.value()["nodeset_name"]);
    }
    outputs[kind] = Value::of_list(std::move(records));
    names["partition_" + kind] = Value::of_list(std::move(own_names));
  }
  outputs["partitions"] = Value::of_list({with(inputs, std::move(names))});
  return outputs;
}

Value runner(const std::string& name, std::string content) {
  return Value::of_map({{"type", Value::of_text("shell")},
                        {"destination", Value::of_text(name + ".sh")},
                        {"content", Value::of_text(std::move(content))}});
}

Value::Map storage_outputs(const ModuleType& type, const Fields& inputs) {
  const bool has_several = inputs_of(type).contains("local_mounts");
  Value::List paths{inputs.value()["local_mount"]};
  if (has_several)
    paths = inputs.has("local_mounts") ? inputs.texts("local_mounts") : Value::List{Value::of_text("/data")};
  const Value kind =
      type.storage_kind.empty() ? inputs.value()["fs_type"] : Value::of_text(std::string(type.storage_kind));
  Value::List records;
  std::string mounting;
  for (const Value& path : paths) {
    records.push_back(Value::of_map({{"neap_module", inputs.value()["neap_module"]},
                                     {"neap_kind", kind},
                                     {"local_mount", path},
                                     {"fs_type", kind.text() == "filestore" ? Value::of_text("nfs") : kind}})
                          .at(inputs.value().position()));
    mounting += mount_commands(inputs.label(), path.text());
  }
  Value::Map outputs{{"network_storage", has_several ? Value::of_list(records) : records[0]},
                     {"mount_runner", runner("mount-" + inputs.label(), mounting)}};
  for (const auto name : words_of(type.outputs)) {
    if (!name.contains("install")) continue;
    // A directory needs no client.
    outputs[std::string(name)] =
        name == "install_nfs_client" ? Value::of_text("true\n") : runner("client-" + inputs.label(), "true\n");
  }
  return outputs;
}

}  // namespace

Value::Map outputs_of(const ModuleType& type, const Fields& inputs, const Workshop& workshop) {
  const auto is_on_gcp = [&] {
    return workshop.gcp != nullptr && workshop.evaluator.spend(inputs.value().weight(), inputs.value().position());
  };
  switch (type.role) {
    case ModuleRole::node_group_v5: return {{"node_groups", with(inputs, {{"group_name", inputs.value()["name"]}})}};
    case ModuleRole::partition_v5: return {{"partition", inputs.value()}};
    case ModuleRole::controller_v5: return {{"controller_instance_id", inputs.value()["neap_module"]}};
    case ModuleRole::nodeset: return {{"nodeset", nodeset_record(inputs)}};
    case ModuleRole::nodeset_tpu: return {{"nodeset_tpu", nodeset_record(inputs)}};
    case ModuleRole::partition_v6: return partition_outputs(inputs);
    case ModuleRole::login_v6: return {{"login_nodes", Value::of_list({login_record(inputs)})}};
    case ModuleRole::startup_script: {
      const Value script = Value::of_text(script_of_runners(inputs, workshop));
      return {{"startup_script", script}, {"compute_startup_script", script}, {"controller_startup_script", script}};
    }
    case ModuleRole::storage:
      return is_on_gcp() ? add_storage_module(type, inputs, storage_outputs(type, inputs), *workshop.gcp)
                         : storage_outputs(type, inputs);
    case ModuleRole::cloud: return is_on_gcp() ? add_cloud_module(type, inputs, *workshop.gcp) : Value::Map{};
    case ModuleRole::controller_v6:
    case ModuleRole::login_v5: return {};
  }
  std::unreachable();
}

}  // namespace neap::formats::toolkit
