#pragma once

// The documents that are made from the key tables.

#include <map>
#include <string>

namespace neap::formats {

// By their paths in the repository.
std::map<std::string, std::string> reference_documents();

}  // namespace neap::formats
