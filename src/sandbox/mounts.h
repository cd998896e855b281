#pragma once

#include <span>
#include <string>

#include "base/files.h"

namespace neap::sandbox {

enum class Mode { read_only, writable };

// Each of these makes its mount point.
Result<> mount_new(const std::string& type, const Path& target, unsigned long flags = 0,
                   const std::string& options = {});
// With all that is mounted below `source`, which may be a file.
Result<> bind(const Path& source, const Path& target, Mode mode);
// `lowers` from the top down. `scratch` takes the changes. No path may hold a comma or a colon.
Result<> overlay(std::span<const Path> lowers, const Path& scratch, const Path& target);

// Takes the topmost mount off `target`, if there is one. Whoever uses it keeps it until they are done.
Result<> detach(const Path& target);
// Gives `file` new content in one step, even if another file is mounted on it.
Result<> replace_file(const Path& file, std::string_view content, mode_t mode);

// What is later mounted below the mount `target` also appears in the machines that have bound it.
Result<> share_mounts(const Path& target);
// Takes mounts that are shared with this namespace, and passes none back.
Result<> only_receive_mounts();
// Keeps this namespace's mounts from the host, and the host's later ones from it.
Result<> make_mounts_private();
Result<> switch_root(const Path& root);

}  // namespace neap::sandbox
