#include "formats/toolkit/wiring.h"

#include <algorithm>

#include "base/text.h"
#include "formats/spelling.h"
#include "formats/toolkit/fields.h"
#include "formats/toolkit/gcp/site.h"
#include "formats/toolkit/outputs.h"

namespace neap::formats::toolkit {
namespace {

bool is_cloud_place(std::string_view name) { return name == "project_id" || name == "region" || name == "zone"; }

bool defaults_to_id(const ModuleType& type, std::string_view input) {
  if (type.role == ModuleRole::login_v6) return input == "name_prefix";
  return input == "name" && (type.role == ModuleRole::nodeset || type.role == ModuleRole::nodeset_tpu);
}

class Wiring {
 public:
  Wiring(const Blueprint& blueprint, ProviderKind provider, const Workshop& workshop)
      : blueprint_(blueprint),
        extras_(workshop.extras),
        provider_(provider),
        evaluator_(workshop.evaluator),
        report_(workshop.report),
        gcp_(workshop.gcp),
        begun_(blueprint.modules.size()) {
    for (const Module& module : blueprint.modules) {
      index_of_[module.id] = wired_.modules.size();
      wired_.modules.push_back({.module = &module, .caveats = report_.sibling()});
    }
  }

  Wired run() && {
    wired_.deployment_name = deployment_name();
    for (const auto& entry : blueprint_.vars) std::ignore = variable(entry.first);
    if (gcp_ != nullptr) prepare_site();
    for (std::size_t index = 0; index < begun_.size(); ++index) evaluate(index);
    report_idle_variables();
    return std::move(wired_);
  }

 private:
  // Comparing a name with each of thousands would take quadratic time.
  template <class Map>
  std::string suggest_among(std::string_view word, const Map& map, std::string otherwise) const {
    const std::size_t most_compared = report_.is_full() ? 0 : 300;
    std::vector<std::string_view> names;
    for (auto each = map.begin(); each != map.end() && names.size() < most_compared; ++each)
      names.push_back(each->first);
    return suggestion(word, names, std::move(otherwise));
  }

  std::string deployment_name() {
    if (!blueprint_.vars.contains("deployment_name")) {
      report_.error(blueprint_.position,
                    {"missing_key", "vars has no deployment_name", "add it, or pass --vars deployment_name=NAME"});
      return {};
    }
    const Fields vars(Value::of_map({{"deployment_name", *use_variable("deployment_name")}}), "vars", report_);
    const auto name = vars.text("deployment_name");
    if (!name || is_label(*name)) return name.value_or("");
    vars.refuse("deployment_name", "bad_name", "which is not a label",
                "use at most 63 lower-case letters, digits, - and _");
    return {};
  }

  // The controller has the last word on the project and the region, but other modules come before it.
  void prepare_site() {
    Value::Map values;
    for (const char* name : {"labels", "project_id", "region"}) values[name] = variable(name).value_or(Value());
    wired_.labels = values["labels"];
    GcpSettings& settings = gcp_->settings;
    settings.project = values["project_id"].text();
    settings.region = values["region"].text();
    settings.labels = {{"ghpc_blueprint", blueprint_.name}, {"ghpc_deployment", wired_.deployment_name}};
    settings.labels = labels_of({Value::of_map(std::move(values)), "vars", report_}, "labels", *gcp_);
    used_variables_.insert("labels");
  }

  Value evaluate_variable(const yaml::Entry& entry) {
    const auto no_output = [](const std::string& module, const std::string&) -> Result<Value> {
      return fail("bad_reference", fmt::format("a variable refers to the module {}", excerpt(module)),
                  "write vars.NAME, or move the expression to a module's settings; for a shell, write \\$( for $(");
    };
    Value value = evaluator_.value_of(entry.value, scope(no_output));
    const std::string name = excerpt(entry.key);
    if (value.is(Kind::null) && provider_ == ProviderKind::local && is_cloud_place(name))
      return Value::unknown(fmt::format("vars.{} (it has no value)", name)).at(entry.position);
    if (value.is(Kind::null)) {
      report_.error(entry.position, {"null_value", fmt::format("vars.{} has no value", name),
                                     fmt::format("write one here, or pass --vars {}=VALUE", name)});
    } else if (is_placeholder(value.text()) && is_cloud_place(name)) {
      Fields(Value::of_map({{name, value}}), "vars", report_).refuse(name, "", "", "replace it with the real value");
    } else {
      return value;
    }
    return Value::refused();
  }

  Result<Value> variable(const std::string& name) {
    const auto entry = blueprint_.vars.find(name);
    // The Toolkit always defines it.
    if (entry == blueprint_.vars.end() && name == "labels") return Value::of_map({});
    if (entry == blueprint_.vars.end()) {
      return fail("bad_reference", fmt::format("there is no variable {}", excerpt(name)),
                  suggest_among(name, blueprint_.vars, "add it under vars, or pass it with --vars"));
    }
    const auto [known, is_new] = variables_.try_emplace(name);
    if (is_new) known->second = evaluate_variable(entry->second);
    if (known->second) return *known->second;
    return fail("bad_reference", fmt::format("vars.{} depends on itself", excerpt(name)),
                "give one variable of the cycle a plain value");
  }

  Result<Value> use_variable(const std::string& name) {
    used_variables_.insert(name);
    return variable(name);
  }

  Scope scope(decltype(Scope::output) output) {
    return {[this](const std::string& name) { return use_variable(name); }, std::move(output), extras_.read_file};
  }

  Result<std::size_t> find_module(std::size_t user, const std::string& id) const {
    const auto found = index_of_.find(id);
    if (found == index_of_.end()) {
      return fail("bad_reference", fmt::format("there is no module {}", excerpt(id)),
                  suggest_among(id, index_of_, "name a module's id; in a script, write \\$( for the shell's $("));
    }
    const Module& used = blueprint_.modules[found->second];
    if (used.is_packer)
      return fail("bad_reference", fmt::format("{} is a Packer module, which has no outputs", excerpt(id)),
                  "name its image in instance_image instead");
    if (used.group > blueprint_.modules[user].group)
      return fail("bad_reference", fmt::format("{} is in a later group", excerpt(id)),
                  "move it to this group or an earlier one");
    return found->second;
  }

  Value take_output(std::size_t user, std::size_t index, std::string_view name) {
    evaluate(index);
    wired_.modules[user].sources.insert(index);
    const WiredModule& used = wired_.modules[index];
    if (const auto found = used.outputs.find(name); found != used.outputs.end()) return found->second;
    return Value::unknown(fmt::format("the output {} of {}", excerpt(name), excerpt(used.module->id)));
  }

  Result<Value> output(std::size_t user, const std::string& id, const std::string& name) {
    const std::size_t index = NEAP_TRY(find_module(user, id));
    if (const ModuleType* type = blueprint_.modules[index].type) {
      const auto names = words_of(type->outputs);
      if (std::ranges::count(names, name) == 0) {
        return fail(
            "bad_reference", fmt::format("{} has no output {}", excerpt(id), excerpt(name)),
            suggestion(name, names,
                       names.empty() ? "remove the reference" : fmt::format("use one of {}", fmt::join(names, ", "))));
      }
    }
    return take_output(user, index, name);
  }

  Value::Map explicit_settings(std::size_t index) {
    const Module& module = blueprint_.modules[index];
    const Scope names = scope([this, index](const auto& id, const auto& name) { return output(index, id, name); });
    Value::Map inputs;
    for (const auto& [key, position, node] : module.settings.entries) {
      const Value value = evaluator_.value_of(node, names);
      if (module.type == nullptr) continue;
      const auto& declared = inputs_of(*module.type);
      const auto input = declared.find(key);
      if (input == declared.end()) {
        report_.error(position,
                      {"unknown_key", fmt::format("{} is not a setting of {}", excerpt(key), module.type->path),
                       is_module_key(key) ? "it is a key of the module; indent it less, like settings"
                                          : suggest_among(key, declared, "remove it")});
        continue;
      }
      inputs[key] = value;
      if (gcp_ == nullptr && !input->second.is_honoured && module.type->role != ModuleRole::cloud)
        wired_.modules[index].caveats.note(position, not_rehearsed(fmt::format("{}.{}", excerpt(module.id), key)));
    }
    return inputs;
  }

  // False if a module that neap knows nothing of may give more.
  bool add_used(std::size_t index, Value::Map& inputs) {
    const Module& module = blueprint_.modules[index];
    std::map<std::string, Value::List> lists;
    bool knows_all = true;
    for (const yaml::Node& use : module.uses) {
      const auto used = find_module(index, use.text);
      if (!used) report_.error(use.position, used.error());
      const ModuleType* type = used ? blueprint_.modules[*used].type : nullptr;
      knows_all = knows_all && type != nullptr;
      if (type == nullptr || module.type == nullptr) continue;
      // An expanded blueprint has each wire written out as a setting.
      bool wires_something = wired_.modules[index].sources.contains(*used);
      for (const auto name : words_of(type->outputs)) {
        const auto input = inputs_of(*module.type).find(name);
        if (input == inputs_of(*module.type).end() || inputs.contains(name)) continue;
        wires_something = true;
        Value value = take_output(index, *used, name).placed_by_default(use.position);
        if (input->second.kind == Kind::list) {
          lists[std::string(name)].push_back(std::move(value));
        } else {
          inputs.emplace(name, std::move(value));
        }
      }
      if (wires_something || blueprint_.skipped_validators.contains("test_module_not_used")) continue;
      report_.warning(use.position,
                      {"unused_module", fmt::format("{} takes nothing from {}", excerpt(module.id), excerpt(use.text)),
                       "remove it from use, or remove the setting that takes its place"});
    }
    for (auto& [name, values] : lists) {
      std::ranges::reverse(values);
      std::size_t items = 0;
      for (const Value& value : values) items += value.items().size();
      if (evaluator_.spend(items * sizeof(Value), module.position)) inputs[name] = Value::of_list(flattened(values));
    }
    return knows_all;
  }

  // From a variable of its name, the module's id, or its default.
  Value fallback(const Module& module, std::string_view name, const Input& input) {
    if (const std::string key(name); blueprint_.vars.contains(key)) {
      (input.is_honoured || gcp_ != nullptr ? used_variables_ : cloud_variables_).insert(key);
      return variable(key).value_or(Value::refused());
    }
    return defaults_to_id(*module.type, name) ? Value::of_text(module.id) : Value();
  }

  void complete(const Module& module, bool knows_all, Value::Map& inputs) {
    for (const auto& [name, input] : inputs_of(*module.type)) {
      const auto given = inputs.find(name);
      Value value = given != inputs.end() ? given->second : fallback(module, name, input);
      const auto path = [&] { return fmt::format("{}.{}", excerpt(module.id), name); };
      if (value.is(Kind::null) && input.is_required) {
        if (knows_all) {
          report_.error(module.position, {"missing_key", fmt::format("{} has no {}", excerpt(module.id), name),
                                          "add it under settings or vars, or use a module that gives it"});
        }
        value = Value::refused();
      } else if (input.kind && !convert(value, *input.kind) && !(input.kind == Kind::list && value.is(Kind::map))) {
        report_wrong_kind(value, *input.kind, path(), report_);
        value = Value::refused();
      }
      if ((input.is_honoured || gcp_ != nullptr) && !evaluator_.spend_on(value)) value = Value::refused();
      if (!input.default_value.is(Kind::null) && (value.is(Kind::null) || value.is(Kind::unknown))) {
        report_unknown(value, path(), report_);
        value = input.default_value;
      }
      if (!value.is(Kind::null)) inputs[std::string(name)] = value.placed_by_default(module.position);
    }
  }

  // A module that is asked for its outputs while it waits for its inputs has none yet, so they are unknown.
  void evaluate(std::size_t index) {
    if (begun_[index]) return;
    begun_[index] = true;
    const Module& module = blueprint_.modules[index];
    evaluator_.nested(module.position, [&] {
      Value::Map inputs = explicit_settings(index);
      const bool knows_all = add_used(index, inputs);
      if (module.type == nullptr) return Value();
      complete(module, knows_all, inputs);
      inputs["neap_module"] = Value::of_text(module.id);
      if (gcp_ != nullptr) inputs["neap_type"] = Value::of_text(std::string(module.type->path));
      WiredModule& wired = wired_.modules[index];
      wired.inputs = Value::of_map(std::move(inputs)).at(module.position);
      wired.outputs =
          outputs_of(*module.type, Fields(wired.inputs, "", wired.caveats), {extras_, evaluator_, wired.caveats, gcp_});
      return Value();
    });
  }

  void report_idle_variables() {
    // A module that neap does not implement may take any variable.
    const bool knows_all = std::ranges::count(blueprint_.modules, nullptr, &Module::type) == 0 && blueprint_.is_whole;
    const bool warns = knows_all && !blueprint_.skipped_validators.contains("test_deployment_variable_not_used");
    for (const auto& [name, entry] : blueprint_.vars) {
      if (used_variables_.contains(name)) continue;
      if (cloud_variables_.contains(name) || !warns) {
        const std::string path = "vars." + excerpt(name);
        report_.note(entry.position, gcp_ == nullptr ? not_rehearsed(path)
                                                     : Error{"not_needed", path + " reaches no module that neap makes",
                                                             "nothing to change"});
        continue;
      }
      report_.warning(entry.position, {"unused_variable", fmt::format("nothing uses vars.{}", excerpt(name)),
                                       "remove it, or compare its spelling with the setting that it is meant for"});
    }
  }

  const Blueprint& blueprint_;
  const Extras& extras_;
  ProviderKind provider_;
  Evaluator& evaluator_;
  Report& report_;
  GcpSite* gcp_;
  std::vector<bool> begun_;
  std::map<std::string, std::size_t> index_of_;
  std::map<std::string, std::optional<Value>> variables_;  // without a value while it is being evaluated
  std::set<std::string> used_variables_;
  std::set<std::string> cloud_variables_;
  Wired wired_;
};

}  // namespace

Wired wire(const Blueprint& blueprint, ProviderKind provider, const Workshop& workshop) {
  return Wiring(blueprint, provider, workshop).run();
}

}  // namespace neap::formats::toolkit
