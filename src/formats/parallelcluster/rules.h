#pragma once

// ParallelCluster's rules that relate one key to another and need no cloud. A cluster works here in spite of them, at
// least locally, so each gives a warning that names the rule as pcluster does.

#include "formats/parallelcluster/setting.h"

namespace neap::formats::parallelcluster {

class Rules {
 public:
  Rules(const Setting& file, Report& report) : file_(file), report_(report) {}

  const Setting& file() const { return file_; }
  // Such a file need not say what only AWS would ask for.
  bool is_for_local() const { return file_["Neap"]["Provider"].text() == "local"; }

  // The message is the setting's path, then `what`. A rule of the schema itself is named "ConfigSchema".
  void own_limit(std::string_view rule, const Setting& setting, std::string_view what, std::string_view remedy) const;
  // Without a `rule` if ParallelCluster has none that needs no cloud.
  void aws_limit(std::string_view rule, const Setting& setting, std::string_view what, std::string remedy) const;
  // ParallelCluster, too, only warns of these.
  void advise(std::string_view rule, const Setting& setting, std::string_view what, std::string remedy) const;

 private:
  const Setting& file_;
  Report& report_;
};

void check_volume(const Setting& volume, const Rules& rules);
void check_storage_rules(const Rules& rules);
void check_queue_rules(const Rules& rules);
void check_cluster_rules(const Rules& rules);

}  // namespace neap::formats::parallelcluster
