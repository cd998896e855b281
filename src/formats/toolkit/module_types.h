#pragma once

// The Toolkit's modules that neap implements.

#include "formats/toolkit/value.h"

namespace neap::formats::toolkit {

enum class ModuleRole {
  node_group_v5,
  partition_v5,
  controller_v5,
  login_v5,
  nodeset,
  nodeset_tpu,
  partition_v6,
  controller_v6,
  login_v6,
  startup_script,
  storage,
  cloud,  // it makes or finds what a local cluster brings itself or does without
};

// Lists of names are written as words between spaces.
struct ModuleType {
  std::string_view path;  // below modules/ or community/modules/, between which modules have moved
  ModuleRole role = ModuleRole::cloud;
  std::string_view honoured;  // inputs, as name or name=default
  std::string_view cloud_only;
  std::string_view required;
  std::string_view outputs;
  std::string_view storage_kind;
};

// An input of one name has one type in all modules.
struct InputKinds {
  std::string_view flags;
  std::string_view numbers;
  std::string_view lists;
};

extern const std::span<const ModuleType> module_types;
extern const InputKinds input_kinds;

struct Input {
  std::optional<Kind> kind;  // any, if absent
  bool is_honoured = false;
  bool is_required = false;
  Value default_value;
};

const std::map<std::string_view, Input>& inputs_of(const ModuleType& type);

struct Source {
  const ModuleType* type = nullptr;  // none for a module that neap does not implement
  bool is_a_copy = false;            // of the built-in module, by its path, but it may have been edited
};

Source identify(std::string_view source);

}  // namespace neap::formats::toolkit
