#include "formats/directories.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace neap::formats {
namespace {

constexpr std::string_view system_directories =
    "/ /bin /boot /etc /lib /lib64 /opt /root /sbin /usr /var /opt/slurm /opt/intel /opt/parallelcluster "
    "/opt/parallelcluster/shared /opt/parallelcluster/shared_login_nodes";
// Nothing may be mounted on, inside or over these.
constexpr std::string_view system_trees = "/dev /proc /run /sys /opt/neap /var/lib/neap";

}  // namespace

std::string absolute_and_normal(std::string_view path) {
  auto parts = split(path, '/');
  std::erase_if(parts, [](std::string_view part) { return part.empty() || part == "."; });
  return fmt::format("/{}", fmt::join(parts, "/"));
}

bool is_at_or_under(std::string_view path, std::string_view directory) {
  return path.starts_with(directory) && (path.size() == directory.size() || path[directory.size()] == '/');
}

bool is_reserved_directory(std::string_view path, std::string_view also_reserved) {
  const auto overlaps = [&](std::string_view tree) { return is_at_or_under(path, tree) || is_at_or_under(tree, path); };
  return std::ranges::count(words_of(system_directories), path) > 0 ||
         std::ranges::count(words_of(also_reserved), path) > 0 || std::ranges::any_of(words_of(system_trees), overlaps);
}

bool is_usable_directory(std::string_view path) {
  return !path.empty() && !path.contains('\\') && std::ranges::count(split(path, '/'), "..") == 0;
}

}  // namespace neap::formats
