#include "agent/directories.h"

#include <sys/stat.h>

namespace neap::agent {

Result<> make_owned_directory(const Path& path, mode_t mode, const Account& owner) {
  NEAP_TRY(make_directory(path, mode, owner.ids));
  struct stat info{};
  if (stat(path.c_str(), &info) == 0 && info.st_uid == owner.ids.user) return {};
  NEAP_TRY(output_of({.argv = {"chown", "-R", fmt::format("{}:{}", owner.ids.user, owner.ids.group), path}}, 5min));
  return {};
}

Result<> copy_whole(const Path& from, const Path& to) {
  const Path draft = to.native() + ".partial";
  NEAP_TRY(remove_tree(draft));
  NEAP_TRY(output_of({.argv = {"cp", "-a", from, draft}}, 30min));
  NEAP_TRY(output_of({.argv = {"sync", "-f", draft}}, 30min));
  NEAP_TRY(remove_tree(to));
  return rename_path(draft, to);
}

}  // namespace neap::agent
