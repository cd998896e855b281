#include "cli/gcluster/folder.h"

#include <algorithm>

#include "base/digest.h"

namespace neap::cli::gcluster {
namespace {

constexpr auto staged_folder = ".ghpc/staged";
constexpr auto own_mark = ".ghpc/made-by-neap";

// A path may lead anywhere, so it is not used as one.
Path staged_name(const std::string& path) {
  return fmt::format("{}_{}", Path(path).filename().native().substr(0, 100), short_digest(path));
}

}  // namespace

Path blueprint_in(const Path& folder, const Path& artifacts) {
  return (artifacts.empty() ? folder / ".ghpc/artifacts" : artifacts) / "expanded_blueprint.yaml";
}

FileReader staged_files_of(const Path& folder) {
  return [folder](const std::string& path) -> Result<std::string> {
    if (auto content = NEAP_TRY(read_file_if_present(folder / staged_folder / staged_name(path))))
      return *std::move(content);
    return fail("missing_script", fmt::format("{} has no copy of {}", folder, path), "run create -w again");
  };
}

bool has_terraform_state(const Path& folder) {
  return std::ranges::any_of(
      list_directory(folder).value_or(std::vector<std::string>{}), [&](const std::string& group) {
        return path_exists(folder / group / "terraform.tfstate") || path_exists(folder / group / ".terraform");
      });
}

Result<> write_folder(const Path& folder, const Deployment& deployment, Overwrite overwrite) {
  if (path_exists(folder) && overwrite == Overwrite::nothing)
    return fail("folder_exists", fmt::format("the deployment folder {} already exists", folder),
                "use -w to overwrite it");
  if (!NEAP_TRY(list_directory(folder)).empty() && !path_exists(folder / own_mark) &&
      overwrite != Overwrite::any_folder) {
    return fail("foreign_folder", fmt::format("neap did not make the folder {}", folder),
                "choose another with -o, or use --force, which replaces only .ghpc/artifacts, .ghpc/staged and "
                "instructions.txt");
  }
  // Variables may hold passwords.
  NEAP_TRY(make_directory(folder));
  NEAP_TRY(make_directory(folder / ".ghpc", 0700));
  NEAP_TRY(write_atomically(folder / own_mark, ""));
  NEAP_TRY(remove_tree(folder / staged_folder));
  NEAP_TRY(make_directory(folder / staged_folder));
  for (const auto& [path, content] : deployment.files)
    NEAP_TRY(write_atomically(folder / staged_folder / staged_name(path), content));
  NEAP_TRY(write_atomically(folder / "instructions.txt", deployment.instructions));
  NEAP_TRY(make_directory(blueprint_in(folder).parent_path()));
  return write_atomically(blueprint_in(folder), deployment.expanded);
}

}  // namespace neap::cli::gcluster
