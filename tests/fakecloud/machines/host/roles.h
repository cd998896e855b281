#pragma once

#include "base/files.h"

namespace neap::fakecloud {

// A file system in memory that only the host's mount namespace has. host.py lays out what is in it.
inline const Path stage = "/mnt";

// Holds a cloud's namespaces, bridge and stage. When fakecloud goes, it ends, and so does everything in them.
Result<> run_host();
// Joins the host, and boots machines from one image.
Result<> run_launcher(pid_t host, const Path& image);

}  // namespace neap::fakecloud
