#pragma once

#include <string>

#include "base/files.h"

namespace neap::provider::local {

// Below NEAP_HOME. Only its owner may enter it: the folders inside must be open to the sandbox's own users.
inline constexpr auto clusters_folder = "local";

// Relative to a cluster's folder.
namespace folder {
inline const Path store = "store";
inline const Path volumes = "volumes";
inline const Path storage = "storage";
inline const Path run = "run";
// Folders are built here and moved into place, and moved back to be deleted, so none is ever found half done.
inline const Path debris = "debris";

inline const Path host_config = run / "host.json";
inline const Path host_lock = run / "lock";
inline const Path host_log = run / "host.log";
inline const Path host_socket = run / "socket";
// In memory, and seen only in the host process's mount namespace.
inline const Path stage = run / "stage";
inline const Path staged_program = stage / "neap";
inline const Path staged_program_note = stage / "neap.digest";
inline const Path staged_storage = stage / "storage";
inline const Path staged_systems = stage / "systems";

// Inside each volume and storage folder.
inline const Path marks = "marks.json";
inline const Path data = "data";
// In the data of the head's volume, with a file for each secret.
inline const Path secrets = "mapped-secrets";
}  // namespace folder

// As a node sees them.
namespace inside {
inline const Path root = "/run/neap-local";
inline const Path identity = root / "identity";
inline const Path program_note = root / "neap.digest";
inline const Path store = root / "store";
inline const Path host_socket = root / "socket";
inline const Path volume = root / "volume";
inline const Path home = root / "home";
inline const Path storage = root / "storage";
inline const Path services = root / "services";
inline const Path notices = root / "notices";
inline const Path reclaim_notice = notices / "reclaim";
}  // namespace inside

// A storage name as one component of a path.
std::string folder_name(std::string_view name);

}  // namespace neap::provider::local
