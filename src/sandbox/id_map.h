#pragma once

// Which of the host's user and group ids a sandbox's ids are.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"

namespace neap::sandbox {

struct IdRange {
  std::uint32_t inside = 0;
  std::uint32_t outside = 0;
  std::uint32_t count = 0;
  bool operator==(const IdRange&) const = default;
};

enum class IdMode {
  shifted,      // for root: unused ids, so that the sandbox's root is nobody to the host
  inherited,    // for the root of a container, which has no ids to spare
  subordinate,  // for a user with a range in /etc/subuid
  single,       // every user of the sandbox is the caller
};

struct IdMap {
  IdMode mode = IdMode::single;
  std::vector<IdRange> users;
  std::vector<IdRange> groups;

  // Who the sandbox's root is on the host.
  Owner root() const { return {.user = users[0].outside, .group = groups[0].outside}; }
};

struct HostIds {
  Owner caller;
  std::string caller_name;
  std::string uid_map;  // of the caller's own namespace
  std::string gid_map;
  std::string subuid;
  std::string subgid;
  bool has_map_helpers = false;  // newuidmap and newgidmap
};

IdMap choose_id_map(const HostIds& host);
HostIds read_host_ids();
Result<> apply_id_map(const IdMap& map, pid_t process);

// Whether the calling process's own namespace has just one user.
bool has_single_id();

}  // namespace neap::sandbox
