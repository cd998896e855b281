#include "provider/local/documents.h"

#include "protocol/members.h"
#include "provider/local/paths.h"
#include "provider/node_environment.h"

namespace neap::sandbox {

NEAP_MEMBERS(Layer, path, link, lowers, read_only)

}  // namespace neap::sandbox

namespace neap::provider {

NEAP_ENUMERATORS(Fault, no_capacity, kill, hang, reclaim, clear)
NEAP_ENUMERATORS(InstanceState, running, stopped, terminating, terminated)
NEAP_MEMBERS(Instance, id, group, state, address, launched, reason, reclaimed)
NEAP_MEMBERS(LaunchRequest, group, count, token, boot, least, of_other, falls_back)
NEAP_MEMBERS(LaunchOutcome, launched, refusal)
NEAP_MEMBERS(Marks, incarnation, deletion, digest)
NEAP_MEMBERS(Service, name, argv, user, environment)

namespace local {

static std::string_view name_of(HostVerb verb) {
  switch (verb) {
    case HostVerb::list: return "list";
    case HostVerb::launch: return "launch";
    case HostVerb::terminate: return "terminate";
    case HostVerb::console: return "console";
    case HostVerb::enter: return "enter";
    case HostVerb::inject: return "inject";
  }
  std::unreachable();
}

NEAP_ENUMERATORS(HostVerb, list, launch, terminate, console, enter, inject)
NEAP_MEMBERS(System, image, user)
NEAP_MEMBERS(HostConfig, incarnation, image, user, storage, other, program, adapts, more)
NEAP_MEMBERS(StagedSystem, layers)
NEAP_MEMBERS(FolderMarks, name, marks)
NEAP_MEMBERS(HostRequest, verb, ids, launch, digest, system, fault, group)
NEAP_MEMBERS(HostInstance, instance, digest)
NEAP_MEMBERS(HostReply, error, instances, outcome, console)

System system_of(const Spec& spec) {
  return {.image = spec.local.image.empty() ? "/" : spec.local.image, .user = spec.user};
}

std::map<GroupName, System> systems_by_group(const Spec& spec) {
  std::map<GroupName, System> systems;
  for (const Group& group : groups_of(spec)) {
    const std::string& own = group.machine.local_image;
    systems[group.name] = own.empty() ? system_of(spec) : System{.image = own, .user = spec.user};
  }
  return systems;
}

std::vector<System> HostConfig::systems() const {
  std::vector<System> all{{.image = image, .user = user}};
  all.insert(all.end(), more.begin(), more.end());
  if (other) all.push_back(*other);
  return all;
}

std::string folder_name(std::string_view name) {
  std::string escaped;
  for (const char c : name) {
    const bool plain = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '-' || c == '_';
    escaped += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return escaped;
}

}  // namespace local
}  // namespace neap::provider

namespace neap {

NEAP_DOCUMENT(provider::Service, 1)
NEAP_DOCUMENT(provider::local::HostConfig, 1)
NEAP_DOCUMENT(provider::local::StagedSystem, 1)
NEAP_DOCUMENT(provider::local::FolderMarks, 1)
NEAP_DOCUMENT(provider::local::HostRequest, 1)
NEAP_DOCUMENT(provider::local::HostReply, 1)

}  // namespace neap
