#pragma once

// Shared by the tests of blueprints.

#include "formats/testing.h"

namespace neap::formats::toolkit {

// A small valid blueprint with a module on each of the lines 6 to 10. Each member adds to one of them.
struct Sketch {
  std::string vars;
  std::string nodeset;
  std::string partition;
  std::string controller;
  std::string more;  // from line 11 on
  std::string nodeset_uses;
  std::string controller_uses;
  std::string top;

  std::string text() const {
    return fmt::format(R"(blueprint_name: b
vars: {{<<: {{deployment_name: 1-my-long-lab-name, project_id: p, region: r, zone: r-a}}, {}}}
deployment_groups:
- group: g
  modules:
  - {{id: net, source: modules/network/vpc}}
  - {{id: N_1, source: community/modules/compute/schedmd-slurm-gcp-v6-nodeset, use: [net, {}], settings: {{{}}}}}
  - {{id: p, source: community/modules/compute/schedmd-slurm-gcp-v6-partition, use: [N_1], settings: {{<<: {{partition_name: p}}, {}}}}}
  - {{id: Log_in, source: community/modules/scheduler/schedmd-slurm-gcp-v6-login, use: [net]}}
  - {{id: c, source: community/modules/scheduler/schedmd-slurm-gcp-v6-controller, use: [net, p, Log_in, {}], settings: {{{}}}}}
{}
{}
)",
                       vars, nodeset_uses, nodeset, partition, controller_uses, controller, more, top);
  }
};

inline Extras with_shapes(Extras extras = {}) {
  extras.shape_of = [](std::string_view) { return Shape{8, 2, 32768}; };
  return extras;
}

inline std::string module(std::string_view id, std::string_view path, std::string_view rest) {
  return fmt::format("  - {{id: {}, source: modules/{}, {}}}\n", id, path, rest);
}

inline std::string script(std::string_view id, std::string_view runners) {
  return module(id, "scripts/startup-script", fmt::format("settings: {{runners: [{}]}}", runners));
}

inline std::string filestore(std::string_view id, std::string_view path) {
  return module(id, "file-system/filestore", fmt::format("use: [net], settings: {{local_mount: {}}}", path));
}

}  // namespace neap::formats::toolkit
