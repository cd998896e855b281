#pragma once

// neap's part of a file that has other writers too.

#include <map>
#include <span>
#include <string>

#include "base/files.h"
#include "spec/spec.h"

namespace neap::agent {

enum class Position { first, last };

// `text` with `block` in place of the one that it had. Other lines stay as they are.
std::string with_block(std::string_view text, std::string_view block, Position position);
bool has_block(std::string_view text);
// Writes only if that changes the file.
Result<> keep_block(const Path& file, std::string_view block, Position position);

// Lines for /etc/hosts. Each of `also_resolved` that has no address gets one that refuses every connection at once.
std::string hosts_block(const std::map<NodeName, Address>& addresses, std::span<const NodeName> also_resolved,
                        bool with_cloud_names = false, std::string_view head_alias = {});

}  // namespace neap::agent
