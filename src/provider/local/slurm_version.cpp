#include "provider/local/slurm_version.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "slurm/installation.h"

namespace neap::provider::local {
namespace {

bool is_version(std::string_view text) {
  const auto parts = split(text, '.');
  return parts.size() == 3 && parts[0].size() == 2 && parts[1].size() == 2 &&
         std::ranges::all_of(parts, [](std::string_view part) { return parse_integer(part).value_or(-1) >= 0; });
}

}  // namespace

std::optional<std::string> version_in_program(std::string_view bytes) {
  std::set<std::string_view> versions;
  for (auto end = bytes.find('\0'); end != std::string_view::npos; end = bytes.find('\0')) {
    // The linker may have made it the end of "slurm 24.11.5", and a release candidate is "25.05.0-0rc1".
    std::string_view text = bytes.substr(0, end);
    bytes.remove_prefix(end + 1);
    text = text.substr(text.rfind(' ') + 1);
    text = text.substr(0, text.find('-'));
    if (text.size() >= 7 && text[2] == '.' && is_version(text)) versions.insert(text);
  }
  if (versions.size() != 1) return std::nullopt;
  return std::string(*versions.begin());
}

std::optional<std::string> slurm_version_of(const Path& image) {
  const auto installation = slurm::find_installation(image);
  const auto root = open_file(image, O_PATH | O_DIRECTORY);
  if (!installation || !root) return std::nullopt;
  // Debian's is a link through /etc/alternatives, which must be the image's and not this machine's.
  const open_how how{.flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK, .resolve = RESOLVE_IN_ROOT};
  const Path path = installation->prefix / "sbin/slurmctld";
  const Fd program(static_cast<int>(syscall(SYS_openat2, root->get(), path.c_str(), &how, sizeof how)));
  if (!program) return std::nullopt;
  return version_in_program(read_all(program.get(), path.native()).value_or(""));
}

}  // namespace neap::provider::local
