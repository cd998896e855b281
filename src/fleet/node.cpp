#include "fleet/node.h"

namespace neap::fleet {

const Error* Node::ailment() const {
  if (instance == nullptr || !instance->ailment) return nullptr;
  // The provider's view lags, so an agent that speaks shows that its instance can be reached after all.
  return instance->ailment->code == "node_unreachable" && silence <= suspect_silence ? nullptr : &*instance->ailment;
}

bool Node::is_withheld_by(slurm::Author author) const {
  return slurm != nullptr && slurm->state.is_withheld() && slurm::author_of(slurm->reason) == author;
}

bool Node::is_an_operators() const {
  return is_withheld_by(slurm::Author::person) || is_withheld_by(slurm::Author::other_manager);
}

bool Node::needs_a_new_instance() const {
  return binding != nullptr && (goal->purpose == Purpose::removed || is_holdover || binding->machine != goal->machine);
}

bool Node::is_stale() const {
  if (binding == nullptr || binding->released || needs_a_new_instance() || goal->purpose != Purpose::serving)
    return false;
  if (agent == nullptr) return binding->joined;
  const std::string& program = agenda->program_for(agent->architecture);
  return agent->phase == Phase::ready &&
         (agent->config != goal->config || (role() == Role::compute && agent->update_failure) ||
          (!agent->program.empty() && !program.empty() && agent->program != program));
}

Duration Node::stale_for() const {
  return is_stale() && spell != nullptr && spell->stale_since != Time() ? now - spell->stale_since : 0ms;
}

bool Node::has_missed_an_update() const {
  if (agent == nullptr) return false;
  const bool runs_scripts = !goal->node_config.machine.actions.on_updated.empty();
  return stale_for() > longest_lag + (runs_scripts ? goal->node_config.boot_timeout : 0ms);
}

}  // namespace neap::fleet
