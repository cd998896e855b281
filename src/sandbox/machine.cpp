#include "sandbox/machine.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "sandbox/namespaces.h"

namespace neap::sandbox {
namespace {

constexpr unsigned long inert = MS_NOSUID | MS_NODEV | MS_NOEXEC;

Result<> make_directories(const Path& root) {
  for (const char* name : {"home", "media", "mnt", "opt", "srv", "var/cache", "var/lib", "var/log", "var/spool"}) {
    NEAP_TRY(make_directory(root / name));
  }
  NEAP_TRY(make_directory(root / "root", 0700));
  NEAP_TRY(make_directory(root / "tmp", 01777));
  NEAP_TRY(make_directory(root / "var/tmp", 01777));
  NEAP_TRY(mount_new("tmpfs", root / "run", MS_NOSUID | MS_NODEV, "mode=755"));
  NEAP_TRY(make_directory(root / "run/lock", 01777));
  NEAP_TRY(make_symlink("/run/lock", root / "var/lock"));
  return make_symlink("/run", root / "var/run");
}

Result<> mount_layer(const Layer& layer, const Path& disk, const Path& root) {
  const Path target = root / layer.path;
  if (!layer.link.empty()) {
    NEAP_TRY(make_directory(target.parent_path()));
    // A link that leads to something the machine lacks, such as /opt to /data/opt, would only be in the way.
    return path_exists(target) ? Result<>{} : make_symlink(layer.link, target);
  }
  if (layer.read_only) return bind(layer.lowers[0], target, Mode::read_only);
  NEAP_TRY(overlay(layer.lowers, disk / "changes" / layer.path, target));
  // An overlay's top directory has the mode of its own scratch directory.
  return layer.path == "root" ? checked(chmod(target.c_str(), 0700), "close /root") : Result<>{};
}

// No disk, and no device that has state.
Result<> mount_devices(const Path& dev) {
  NEAP_TRY(mount_new("tmpfs", dev, MS_NOSUID, "mode=755"));
  for (const char* name : {"full", "null", "random", "tty", "urandom", "zero"}) {
    NEAP_TRY(bind(Path("/dev") / name, dev / name, Mode::read_only));
  }
  NEAP_TRY(mount_new("devpts", dev / "pts", MS_NOSUID | MS_NOEXEC, "newinstance,ptmxmode=0666,mode=0620"));
  NEAP_TRY(mount_new("tmpfs", dev / "shm", MS_NOSUID | MS_NODEV, "mode=1777"));
  const std::map<const char*, const char*> links{{"ptmx", "pts/ptmx"},
                                                 {"fd", "/proc/self/fd"},
                                                 {"stdin", "/proc/self/fd/0"},
                                                 {"stdout", "/proc/self/fd/1"},
                                                 {"stderr", "/proc/self/fd/2"}};
  for (const auto& [name, target] : links) NEAP_TRY(make_symlink(target, dev / name));
  return {};
}

Result<> mount_kernel_files(const Path& root, bool shares_network) {
  NEAP_TRY(mount_new("proc", root / "proc", inert));
  // Out of reach anyway, unless the caller is the host's root under another namespace's name.
  for (const char* name : {"bus", "irq", "sysrq-trigger", "sys/fs", "sys/kernel", "sys/vm"}) {
    const Path path = root / "proc" / name;
    if (path_exists(path)) NEAP_TRY(bind(path, path, Mode::read_only));
  }
  // Only the owner of a network namespace may mount one anew.
  if (shares_network) return bind("/sys", root / "sys", Mode::read_only);
  return mount_new("sysfs", root / "sys", inert | MS_RDONLY);
}

Result<> enter_root(std::span<const Layer> image, const Machine& machine) {
  const Path root = machine.disk / "root";
  NEAP_TRY(only_receive_mounts());
  NEAP_TRY(make_directory(root));
  NEAP_TRY(bind(root, root, Mode::writable));
  NEAP_TRY(make_directories(root));
  for (const auto& layer : image) NEAP_TRY(mount_layer(layer, machine.disk, root));
  NEAP_TRY(mount_devices(root / "dev"));
  NEAP_TRY(mount_kernel_files(root, machine.shares_network));
  for (const auto& path : machine.private_directories) NEAP_TRY(make_directory(root / path.relative_path(), 0700));
  for (const auto& [source, target, mode] : machine.binds) NEAP_TRY(bind(source, root / target.relative_path(), mode));
  NEAP_TRY(switch_root(root));
  for (const auto& [path, content] : machine.files) {
    NEAP_TRY(make_directory(path.parent_path()));
    NEAP_TRY(write_atomically(path, content));
  }
  return {};
}

Result<> start_init(std::span<const Layer> image, const Machine& machine) {
  if (!machine.shares_network) NEAP_TRY(raise_link(machine.number));
  std::string name = "ip-" + address_of(machine.number).text();
  std::ranges::replace(name, '.', '-');
  NEAP_TRY(checked(sethostname(name.data(), name.size()), "set the host name"));
  NEAP_TRY(enter_root(image, machine));
  if (has_single_id()) NEAP_TRY(tolerate_single_id());
  return replace_process(
      {.argv = machine.init, .environment = {{"PATH", std::string(system_path)}}, .inherit_environment = false});
}

}  // namespace

Result<std::vector<pid_t>> boot(std::span<const Layer> image, std::span<const Machine> machines) {
  Pipe linked = NEAP_TRY(make_pipe());
  std::vector<Link> links;
  Result<> outcome;
  for (const auto& machine : machines) {
    const int network = machine.shares_network ? 0 : CLONE_NEWNET;
    const auto first = fork_into(CLONE_NEWNS | CLONE_NEWPID | network | CLONE_NEWUTS | CLONE_NEWIPC, [&] {
      linked.writer.close();
      dup2(machine.console, STDOUT_FILENO);
      dup2(machine.console, STDERR_FILENO);
      setsid();
      umask(022);
      std::ignore = read_all(linked.reader.get(), "a pipe");
      std::ignore = write_all(STDERR_FILENO, start_init(image, machine).error().cause + "\n", "the console");
      return 1;
    });
    if (!first) {
      outcome = Failure(first.error());
      break;
    }
    links.push_back({.number = machine.number, .process = *first});
  }
  if (outcome && !std::ranges::any_of(machines, &Machine::shares_network)) outcome = add_links(links);
  std::vector<pid_t> firsts;
  for (const auto& link : links) {
    firsts.push_back(link.process);
    if (!outcome && kill(link.process, SIGKILL) == 0) wait_for(link.process);
  }
  NEAP_TRY(outcome);
  return firsts;
}

}  // namespace neap::sandbox
