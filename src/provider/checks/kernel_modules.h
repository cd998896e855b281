#pragma once

// Which kernels of an image can load a module.

#include "base/files.h"

namespace neap::provider {

// As `uname -r` prints it.
std::string running_kernel();
// Those with a directory of modules under `root`, sorted as text.
std::vector<std::string> installed_kernels(const Path& root = "/");
// Whether modprobe would find it, or it is built in.
bool kernel_has(const std::string& kernel, std::string_view module, const Path& root = "/");
std::vector<std::string> kernels_with(std::string_view module, const Path& root = "/");
// Also if it is loaded already, from wherever.
bool running_kernel_has(std::string_view module);

// From the text of modules.dep or modules.builtin.
bool index_lists(std::string_view index, std::string_view module);

}  // namespace neap::provider
