#include "formats/toolkit/module_types.h"

#include <algorithm>

#include "base/text.h"

namespace neap::formats::toolkit {
namespace {

using Inputs = std::map<std::string_view, Input>;

std::map<std::string_view, Kind> index_kinds() {
  std::map<std::string_view, Kind> kinds{{"network_storage", Kind::list}};
  for (const auto name : words_of(input_kinds.flags)) kinds[name] = Kind::flag;
  for (const auto name : words_of(input_kinds.numbers)) kinds[name] = Kind::number;
  for (const auto name : words_of(input_kinds.lists)) kinds[name] = Kind::list;
  return kinds;
}

std::vector<Inputs> index_inputs() {
  const auto kinds = index_kinds();
  std::vector<Inputs> all;
  for (const ModuleType& type : module_types) {
    Inputs& inputs = all.emplace_back();
    for (const auto name : words_of(type.cloud_only)) inputs[name] = {};
    for (const auto word : words_of(type.honoured)) {
      const auto parts = split(word, '=');
      inputs[parts[0]] = {.is_honoured = true,
                          .default_value = parts.size() > 1 ? Value::of_text(std::string(parts[1])) : Value()};
    }
    for (const auto name : words_of(type.required)) inputs.at(name).is_required = true;
    for (auto& [name, input] : inputs) {
      if (const auto kind = kinds.find(name); kind != kinds.end()) input.kind = kind->second;
    }
  }
  return all;
}

// github.com/GoogleCloudPlatform/cluster-toolkit//modules/network/vpc?ref=v1.49.0 is the built-in module too.
std::string_view without_repository(std::string_view source) {
  for (const std::string_view repository : {"GoogleCloudPlatform/cluster-toolkit", "GoogleCloudPlatform/hpc-toolkit"}) {
    const auto at = source.find(repository);
    const auto inside = source.find("//", at);
    if (inside != std::string_view::npos) return source.substr(inside + 2);
  }
  return source;
}

}  // namespace

const Inputs& inputs_of(const ModuleType& type) {
  static const std::vector<Inputs> all = index_inputs();
  return all[&type - module_types.data()];
}

Source identify(std::string_view source) {
  std::string_view path = without_repository(source.substr(0, source.find('?')));
  if (path.ends_with('/')) path.remove_suffix(1);
  const auto fits = [&](const ModuleType& type) { return path.ends_with(fmt::format("modules/{}", type.path)); };
  const auto type = std::ranges::find_if(module_types, fits);
  if (type == module_types.end()) return {};
  path.remove_suffix(type->path.size());
  return {.type = &*type, .is_a_copy = path != "modules/" && path != "community/modules/"};
}

}  // namespace neap::formats::toolkit
