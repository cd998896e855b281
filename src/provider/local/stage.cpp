#include "provider/local/stage.h"

#include <fcntl.h>

#include <cstdio>

#include "base/digest.h"
#include "base/process.h"
#include "provider/local/paths.h"
#include "sandbox/mounts.h"

namespace neap::provider::local {
namespace {

Path record_of(const System& system) {
  return folder::staged_systems / (short_digest(fmt::format("{}:{}", system.user, system.image)) + ".json");
}

// In a folder of its own each time: running instances still use what an earlier staging of it made.
Result<> stage_system(const System& system, sandbox::ImageSource& image) {
  const StagedSystem staged{.layers = NEAP_TRY(image.stage(folder::staged_systems / random_hex(8), system.user))};
  return write_atomically(record_of(system), encode(staged));
}

Result<> stage_storage(const std::string& name) {
  const Path source = folder::storage / folder_name(name) / folder::data;
  const Path target = folder::staged_storage / folder_name(name);
  std::error_code absent;
  if (equivalent(source, target, absent)) return {};
  return sandbox::bind(source, target, sandbox::Mode::writable);
}

// The old one keeps a name, since an instance that is just booting could not mount a file that has none.
Result<> stage_program(std::string_view bytes) {
  const Path spare = folder::stage / "spare";
  NEAP_TRY(write_atomically(spare, bytes, {.mode = 0755}));
  // Else every node of a burst would read the whole program, on the same processors.
  NEAP_TRY(write_atomically(folder::staged_program_note, NEAP_TRY(digest_note(spare))));
  if (!path_exists(folder::staged_program)) return rename_path(spare, folder::staged_program);
  return checked(renameat2(AT_FDCWD, spare.c_str(), AT_FDCWD, folder::staged_program.c_str(), RENAME_EXCHANGE),
                 "replace the cluster's copy of neap");
}

}  // namespace

Result<std::string> read_program(const std::string& digest) {
  const Path stored = folder::store / store_key::program(digest);
  return read_file(!digest.empty() && path_exists(stored) ? stored : Path(own_program));
}

Result<> make_stage() {
  NEAP_TRY(sandbox::mount_new("tmpfs", folder::stage, 0, "mode=755"));
  NEAP_TRY(sandbox::mount_new("tmpfs", folder::staged_storage, 0, "mode=755"));
  return sandbox::share_mounts(folder::staged_storage);
}

Result<> put_on_stage(Supplies& supplies) {
  for (auto& [system, image] : supplies.images) NEAP_TRY(stage_system(system, image));
  for (const auto& name : supplies.storage) NEAP_TRY(stage_storage(name));
  return supplies.program.empty() ? Result<>{} : stage_program(supplies.program);
}

Result<std::optional<StagedSystem>> find_on_stage(const System& system) {
  return read_document<StagedSystem>(record_of(system));
}

}  // namespace neap::provider::local
