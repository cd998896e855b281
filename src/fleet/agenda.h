#pragma once

// What the operator's wishes ask of each group of nodes.

#include <set>

#include "protocol/store_documents.h"

namespace neap::fleet {

enum class Purpose {
  serving,
  canary,   // one node that proves a group of Desired::other, outside Slurm
  removed,  // nodes that the spec no longer has
};

struct Goal {
  Group group;
  Purpose purpose = Purpose::serving;
  NodeConfig node_config;  // without its scheduling
  std::string config;      // the digest of all that its agents are given
  std::string machine;     // and that of the part which only a new instance can change
  std::string attempt;     // changes when there is reason to forget past failures
};

struct Agenda {
  std::vector<Goal> goals;  // the head's is first
  Scheduling scheduling;    // as Slurm is to have it now
  std::string layout;       // its digest
  std::string site_settings;
  std::string secrets;  // not they, but a stamp that differs whenever they do
  Scaling scaling = Scaling::all_or_nothing;
  UpdateStrategy update_strategy = UpdateStrategy::drain;
  Duration hold_failed_nodes{};
  std::vector<std::string> node_patterns;
  std::optional<Trial> trial;
  bool replaces_head = false;   // the trial's spec does
  std::string program;          // the controller's own
  std::string foreign_program;  // for nodes of the other architecture; empty if the specs have none
  int revision = 0;
  bool stopped = false;
  std::string desired;  // its digest

  const std::string& program_for(Architecture architecture) const {
    return architecture == own_architecture ? program : foreign_program;
  }
};

// `program` is the digest of the controller's own binary.
Agenda agenda_for(const Desired& desired, Scheduling scheduling, int revision, std::string site_settings,
                  std::string program, std::string secrets = {});

GroupName canary_of(const GroupName& group);
// The provider's name for a goal's group.
GroupName launched_as(const GroupName& group);

}  // namespace neap::fleet
