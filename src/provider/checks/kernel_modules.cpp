#include "provider/checks/kernel_modules.h"

#include <sys/utsname.h>

#include <algorithm>

#include "base/text.h"

namespace neap::provider {
namespace {

// The file may be compressed: lustre.ko.xz.
bool is_file_of(std::string_view path, std::string_view module) {
  const auto name = path.substr(path.rfind('/') + 1);
  if (!name.starts_with(module)) return false;
  const auto suffix = name.substr(module.size());
  return suffix == ".ko" || suffix.starts_with(".ko.");
}

bool tree_holds(const Path& directory, std::string_view module) {
  std::error_code unreadable;
  for (std::filesystem::recursive_directory_iterator entry(directory, unreadable), end; !unreadable && entry != end;
       entry.increment(unreadable)) {
    if (is_file_of(entry->path().native(), module)) return true;
  }
  return false;
}

}  // namespace

bool index_lists(std::string_view index, std::string_view module) {
  return std::ranges::any_of(lines_of(index),
                             [&](std::string_view line) { return is_file_of(line.substr(0, line.find(':')), module); });
}

std::string running_kernel() {
  utsname names{};
  uname(&names);
  return names.release;
}

std::vector<std::string> installed_kernels(const Path& root) {
  return list_directory(root / "lib/modules").value_or(std::vector<std::string>{});
}

bool kernel_has(const std::string& kernel, std::string_view module, const Path& root) {
  const Path directory = root / "lib/modules" / kernel;
  if (index_lists(read_file(directory / "modules.builtin").value_or(""), module)) return true;
  const auto index = read_file(directory / "modules.dep");
  return index ? index_lists(*index, module) : tree_holds(directory, module);
}

std::vector<std::string> kernels_with(std::string_view module, const Path& root) {
  auto kernels = installed_kernels(root);
  std::erase_if(kernels, [&](const std::string& kernel) { return !kernel_has(kernel, module, root); });
  return kernels;
}

bool running_kernel_has(std::string_view module) {
  return path_exists(Path("/sys/module") / module) || kernel_has(running_kernel(), module);
}

}  // namespace neap::provider
