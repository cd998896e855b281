#include "agent/image_check.h"

#include <algorithm>

#include "base/accounts.h"
#include "provider/checks/node_checks.h"
#include "slurm/commands.h"

namespace neap::agent {

Result<ImageSlurm> inspect_image() {
  ImageSlurm found{.installation = NEAP_TRY(slurm::find_installation())};
  found.version = NEAP_TRY(slurm::read_version(found.installation));
  if (!find_program("munged")) return fail("no_munge", "the image lacks munged", "use an image with munge");
  for (const char* user : {"slurm", "munge"}) NEAP_TRY(find_account(user));
  return found;
}

Result<> check_against(const ImageRecord& record, provider::NodeEnvironment& environment, BuilderReport& report) {
  const Spec spec = NEAP_TRY(decode<Desired>(record.cluster)).spec;
  std::vector<std::tuple<Error, bool, std::vector<GroupName>>> faults;
  for (const Group& group : groups_of(spec)) {
    // Such a group boots another image.
    if (group.machine.instance_types.empty()) continue;
    const NodeConfig config = config_of(spec, group);
    // Only the image is judged: this machine has neither the group's network cards nor its CPU options.
    provider::NodeNeeds needs = provider::needs_of(config, NEAP_TRY(environment.shares(config)), environment.traits());
    needs.counts_hardware = needs.counts_hardware && needs.gpus > 0 &&
                            group.machine.instance_types == std::vector{record.recipe.instance_type};
    const bool may_be_mended = !config.machine.actions.on_start.empty();
    for (const Error& error : provider::check_node(needs)) {
      if (error.code == "no_efa_device") continue;
      auto fault = std::ranges::find_if(faults, [&](const auto& each) {
        return std::get<Error>(each) == error && std::get<bool>(each) == may_be_mended;
      });
      if (fault == faults.end()) fault = faults.insert(fault, {error, may_be_mended, {}});
      std::get<2>(*fault).push_back(group.name);
    }
  }
  for (auto& [error, may_be_mended, groups] : faults) {
    error.cause = fmt::format("on {}, {}{}", fmt::join(groups, ", "), error.cause,
                              may_be_mended ? "; OnNodeStart, which a check does not run, has to mend that" : "");
    (may_be_mended ? report.warnings : report.errors).push_back(std::move(error));
  }
  return {};
}

}  // namespace neap::agent
