#pragma once

// A cloud that throttles, lags, loses replies and runs short; and its instances, each with an agent and a slurmd.

#include "provider/instances.h"
#include "sim/mishaps.h"

namespace neap::sim {

struct ModelInstance {
  enum class Boot { succeeds, fails, never_reports };
  provider::Instance listed;
  Boot boot = Boot::succeeds;
  Duration boot_time{};
  Time ends;  // if set, it is terminated by then
  bool fell_back = false;
  bool is_hung = false;
  bool cannot_clean_up = false;

  NodeName node;  // once it has enrolled
  Time enrolled;
  bool runs_slurmd = false;
  bool has_registered = false;
  AgentState agent;
  std::optional<AgentState> told;  // to the controller that runs now
  Time heard;

  bool is_running() const { return listed.state == provider::InstanceState::running; }
  bool is_healthy() const { return is_running() && !is_hung && !agent.reclaimed; }
};

class CloudModel {
 public:
  CloudModel(Dice& dice, Mishaps& mishaps) : dice_(dice), mishaps_(mishaps) {}

  Result<std::vector<provider::Instance>> list(std::span<const InstanceId> known);
  Result<provider::LaunchOutcome> launch(const provider::LaunchRequest& request, Time now);
  Result<> terminate(std::span<const InstanceId> ids, Time now);

  ModelInstance& start(const GroupName& group, Time now);
  void tick(Time now);

  std::map<InstanceId, ModelInstance> instances;  // those that have not ended
  int started = 0;
  bool has_spot = true;  // if not, it grants only requests that fall back

 private:
  Dice& dice_;
  Mishaps& mishaps_;
  std::map<InstanceId, provider::Instance> ended_;
  std::map<std::string, provider::LaunchOutcome> outcomes_;
  std::vector<provider::Instance> last_listing_;
};

}  // namespace neap::sim
