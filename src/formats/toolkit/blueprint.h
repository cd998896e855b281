#pragma once

// A blueprint's structure, before any expression is evaluated.

#include <set>

#include "formats/reading.h"
#include "formats/toolkit/module_types.h"
#include "formats/yaml/node.h"

namespace neap::formats::toolkit {

struct Module {
  std::string id;
  Position position;  // of its source
  std::string source;
  const ModuleType* type = nullptr;  // none if neap does not implement it
  int group = 0;
  bool is_packer = false;
  std::vector<yaml::Node> uses;
  yaml::Node settings;
};

struct Blueprint {
  std::string name;
  Position position;                        // of its vars
  std::map<std::string, yaml::Entry> vars;  // after every override
  std::vector<Module> modules;              // in the order of the file
  std::set<std::string> skipped_validators;
  std::vector<yaml::Node> cloud_validators;  // the names of those that ask Google
  bool is_whole = true;                      // no group or module was too malformed to read
};

bool is_blueprint(const yaml::Node& root);
Blueprint read_blueprint(const yaml::Node& root, Report& report);
// The deployment file, then each --vars.
void override_variables(Blueprint& blueprint, const Extras& extras, Report& report);

bool is_module_key(std::string_view key);
bool is_label(std::string_view text);
Error not_rehearsed(std::string_view what);
Error unsupported(std::string cause);

}  // namespace neap::formats::toolkit
