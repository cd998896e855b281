#include "provider/local/builder_host.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "base/log.h"
#include "protocol/layout.h"
#include "provider/images.h"
#include "provider/local/helpers.h"
#include "provider/local/host.h"
#include "provider/local/paths.h"
#include "sandbox/machine.h"
#include "sandbox/namespaces.h"

namespace neap::provider::local {
namespace {

constexpr int builders_lock = 3;
constexpr int builders_console = 4;
// How the kernel reports that the first process of a PID namespace asked for a reboot.
constexpr int rebooted = 128 + SIGHUP;

Path disk_of_builder(const ImageRecord& record) { return fmt::format("{}{}", disk_prefix, record.token); }

sandbox::Machine describe_builder(const ImageRecord& record) {
  const sandbox::HostNumber number = sandbox::first_pooled_number;
  return {.disk = disk_of_builder(record),
          .number = number,
          .private_directories = {inside::root},
          .binds = {{folder::staged_program, layout::program},
                    {folder::store, inside::store},
                    {folder::store / store_key::reports, inside::store / store_key::reports, sandbox::Mode::writable}},
          .files = {{layout::boot_data, encode(boot_data_of(record))},
                    {inside::identity, fmt::format("{} {}\n", record.token, sandbox::address_of(number))}},
          .init = {layout::program, "internal", "local-init"},
          .console = builders_console,
          .shares_network = record.recipe.shares_host_network};
}

// A layer that only the builder has, so the image gets none of this machine's name servers.
Result<> add_name_servers(std::vector<sandbox::Layer>& layers) {
  const Path top = folder::stage / "network";
  NEAP_TRY(make_directory(top));
  for (const char* name : {"resolv.conf", "hosts"})
    NEAP_TRY(write_atomically(top / name, NEAP_TRY(read_file_if_present(Path("/etc") / name)).value_or("")));
  NEAP_TRY(write_atomically(top / "nsswitch.conf", "passwd: files\ngroup: files\nshadow: files\nhosts: files dns\n"));
  for (sandbox::Layer& layer : layers) {
    if (layer.path == "etc") layer.lowers.insert(layer.lowers.begin(), top);
  }
  return {};
}

Result<std::vector<sandbox::Layer>> stage_builder(const ImageRecord& record, sandbox::ImageSource& parent) {
  NEAP_TRY(own_host_lock(builders_lock));
  NEAP_TRY(sandbox::make_mounts_private());
  NEAP_TRY(sandbox::mount_new("proc", "/proc", MS_NOSUID | MS_NODEV | MS_NOEXEC));
  NEAP_TRY(sandbox::mount_new("tmpfs", folder::stage, 0, "mode=755"));
  const std::string program = NEAP_TRY(read_file(folder::store / store_key::program(record.program)));
  NEAP_TRY(write_atomically(folder::staged_program, program, {.mode = 0755}));
  auto layers = NEAP_TRY(parent.stage(folder::stage / "parent", "builder"));
  NEAP_TRY(record.recipe.shares_host_network ? add_name_servers(layers) : sandbox::make_bridge());
  return layers;
}

// Whatever still runs ends with this process. It also ends if someone deletes the image's folder.
Result<> keep_builder(const ImageRecord& record, std::span<const sandbox::Layer> layers) {
  const sandbox::Machine machine = describe_builder(record);
  const Deadline deadline(record.recipe.timeout + last_words);
  for (std::optional<Exit> exit = Exit{.status = rebooted}; exit && exit->status == rebooted;) {
    const pid_t first = NEAP_TRY(sandbox::boot(layers, {&machine, 1}))[0];
    const auto has_ended = [&] {
      struct stat lock{};
      return (exit = poll_exit(first)) || (fstat(builders_lock, &lock) == 0 && lock.st_nlink == 0);
    };
    wait_until(has_ended, deadline);
    if (!machine.shares_network) sandbox::remove_links({&machine.number, 1});
  }
  return {};
}

}  // namespace

// The lock comes first, or the new disk would look like that of a builder that has stopped.
Result<> start_builders_host(const Path& image, const ImageRecord& record) {
  const Path disk = image / disk_of_builder(record);
  const auto lock = take_host_lock(image);
  if (path_exists(disk) || (!lock && host_is_running(image))) return {};
  if (!lock) return Failure(lock.error());
  NEAP_TRY(make_directory(disk, 0755, sandbox::choose_id_map(sandbox::read_host_ids()).root()));
  NEAP_TRY(make_symlink(record.recipe.parent, disk / sandbox::parent_link));
  const Fd console = NEAP_TRY(open_file(image / folder::host_log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND));
  // The folder is an argument only so that `ps` tells builders apart.
  return call_helper({"local-builder", image}, image, {lock->get(), console.get()});
}

Result<> become_builders_host() {
  for (const int inherited : {builders_lock, builders_console}) fcntl(inherited, F_SETFD, FD_CLOEXEC);
  const ImageRecord record =
      NEAP_TRY(decode<ImageRecord>(NEAP_TRY(read_file(folder::store / store_key::image_record))));
  const sandbox::IdMap ids = sandbox::choose_id_map(sandbox::read_host_ids());
  auto parent = NEAP_TRY(sandbox::ImageSource::open(record.recipe.parent, ids.mode == sandbox::IdMode::shifted));
  std::vector<sandbox::Layer> layers;
  const int network = record.recipe.shares_host_network ? 0 : CLONE_NEWNET;
  return sandbox::run_isolated({.ids = ids,
                                .namespaces = CLONE_NEWNS | CLONE_NEWPID | network | CLONE_NEWUTS | CLONE_NEWIPC,
                                .when_mapped = [&](pid_t child) { parent.map_owners(child); },
                                .prepare = [&]() -> Result<> {
                                  layers = NEAP_TRY(stage_builder(record, parent));
                                  return {};
                                },
                                .serve =
                                    [&] {
                                      dup2(builders_console, STDOUT_FILENO);
                                      dup2(builders_console, STDERR_FILENO);
                                      const auto kept = keep_builder(record, layers);
                                      if (!kept) log("{}", kept.error().cause);
                                      return kept ? 0 : 1;
                                    }});
}

}  // namespace neap::provider::local
