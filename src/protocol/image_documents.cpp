#include "protocol/image_documents.h"

#include "protocol/members.h"

namespace neap {

NEAP_ENUMERATORS(BuildPhase, build, validate, test)
NEAP_MEMBERS(BuildStep, name, digest, phase, provides, may_fail, attempts, timeout, output)
NEAP_MEMBERS(AwsImageSettings, region, name, encrypted, key, subnet, groups, role, profile, policies,
             permissions_boundary, allows_imds_v1, build_tags, image_tags, launchers, root_device)
NEAP_MEMBERS(GcpImageSettings, project, zone, subnetwork, is_public, account, family, accelerator_type, accelerators)
NEAP_MEMBERS(ImageRecipe, provider, parent, instance_type, architecture, disk_gib, steps, needs_slurm,
             keeps_failed_builder, timeout, shares_host_network, aws, gcp)
NEAP_MEMBERS(ImageRecord, name, token, started, digest, recipe, version, program, cluster, launched, ended, failure,
             deleting)
NEAP_MEMBERS(BuilderReport, token, step, done, errors, warnings, kernel, modules, slurm)
NEAP_MEMBERS(KernelFacts, release, modules)
NEAP_MEMBERS(KernelSurvey, after, running, next, installed)
NEAP_MEMBERS(BuilderState, began, boots, awaited_boot, step, is_in_step, surveys, outputs, report, last_boot)

NEAP_DOCUMENT(ImageRecord, 1)
NEAP_DOCUMENT(BuilderReport, 1)
NEAP_DOCUMENT(BuilderState, 1)

std::string ImageRecord::description() const { return fmt::format("Built by neap {} from {}", version, recipe.parent); }

}  // namespace neap
