#include "sandbox/image.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "sandbox/accounts.h"
#include "sandbox/id_map.h"

namespace neap::sandbox {
namespace {

// No home, no data and no service's socket is in these.
constexpr std::array system_directories{"etc", "usr",   "opt",   "bin",          "sbin",
                                        "lib", "lib32", "lib64", "var/lib/dpkg", "var/lib/rpm"};

// The host's identity, disks, network and cluster.
constexpr auto withheld_settings =
    std::to_array<std::string_view>({"crypttab", "fstab", "gshadow", "hostname", "hosts", "machine-id", "munge",
                                     "passwd-", "group-", "slurm", "subgid", "subuid"});

// sudo and su refuse to work unless these belong to root.
constexpr std::array root_owned_programs{"bin/sudo", "bin/su", "libexec/sudo", "lib/sudo"};

Result<Fd> clone_tree(const Path& path) {
  Fd tree(open_tree(AT_FDCWD, path.c_str(), OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE));
  NEAP_TRY(checked(tree.get(), fmt::format("mount {}", path)));
  return tree;
}

bool is_public(const struct stat& info) {
  const mode_t needed = S_ISDIR(info.st_mode) ? S_IROTH | S_IXOTH : S_IROTH;
  return (info.st_mode & needed) == needed;
}

// Only what every user may read, so no key or password, whoever runs neap. The copies belong to the sandbox's root.
Result<> copy_public(const Path& from, const Path& to) {
  struct stat info{};
  if (lstat(from.c_str(), &info) != 0 || !is_public(info)) return {};
  std::error_code unreadable;
  if (S_ISLNK(info.st_mode)) return make_symlink(read_symlink(from, unreadable), to);
  if (S_ISDIR(info.st_mode)) {
    NEAP_TRY(make_directory(to, info.st_mode & 07777));
    for (const auto& name : list_directory(from).value_or(std::vector<std::string>{})) {
      NEAP_TRY(copy_public(from / name, to / name));
    }
  }
  if (!S_ISREG(info.st_mode)) return {};
  const auto content = read_file(from);
  if (!content) return {};  // a security module may refuse what the mode allows
  const Fd copy = NEAP_TRY(open_file(to, O_WRONLY | O_CREAT | O_TRUNC));
  NEAP_TRY(write_all(copy.get(), *content, to.native()));
  return checked(fchmod(copy.get(), info.st_mode & 07777), fmt::format("write {}", to));
}

Result<> make_settings(const Path& from, const Path& etc, const std::string& user) {
  NEAP_TRY(copy_public(from, etc));
  for (const auto name : withheld_settings) NEAP_TRY(remove_tree(etc / name));
  const auto accounts = sandbox_accounts(NEAP_TRY(read_file(from / "passwd")), NEAP_TRY(read_file(from / "group")),
                                         user, has_single_id());
  NEAP_TRY(write_atomically(etc / "passwd", accounts.passwd));
  NEAP_TRY(write_atomically(etc / "group", accounts.group));
  NEAP_TRY(write_atomically(etc / "shadow", accounts.shadow, {.mode = 0600}));
  NEAP_TRY(write_atomically(etc / "fstab", ""));
  NEAP_TRY(write_atomically(etc / "hosts", "127.0.0.1 localhost\n::1 localhost\n"));
  NEAP_TRY(write_atomically(etc / "resolv.conf", ""));
  NEAP_TRY(write_atomically(etc / "nsswitch.conf", "passwd: files\ngroup: files\nshadow: files\nhosts: files\n"));
  NEAP_TRY(make_directory(etc / "sudoers.d", 0750));
  return write_atomically(etc / "sudoers",
                          "Defaults secure_path=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin\n"
                          "root ALL=(ALL:ALL) ALL\n#includedir /etc/sudoers.d\n",
                          {.mode = 0440});
}

// An overlay's directory takes its owner from the top layer. So empty twins of the host's directories let the
// sandbox's root install files in them, although the host's root is nobody to it.
Result<> mirror_directories(const Path& from, const Path& to, int depth) {
  NEAP_TRY(make_directory(to));
  if (from.filename() == "local") depth += 3;  // where most things are installed
  if (depth == 0) return {};
  std::error_code error;
  for (std::filesystem::directory_iterator entry(from, error), end; !error && entry != end; entry.increment(error)) {
    struct stat info{};
    std::error_code unknown;
    if (entry->is_symlink(unknown) || !entry->is_directory(unknown)) continue;
    if (lstat(entry->path().c_str(), &info) != 0 || !is_public(info)) continue;
    NEAP_TRY(mirror_directories(entry->path(), to / entry->path().filename(), depth - 1));
  }
  return {};
}

Result<> make_top_layer(const Path& lower, const Path& top) {
  struct stat info{};
  if (stat(lower.c_str(), &info) == 0 && info.st_uid == 0) return make_directory(top);
  NEAP_TRY(mirror_directories(lower, top, 2));
  for (const char* program : root_owned_programs) {
    if (path_exists((top / program).parent_path())) NEAP_TRY(copy_public(lower / program, top / program));
  }
  return {};
}

// What a machine has written, laid over what it booted. Its homes and temporary files stay behind.
Result<> add_disk(const Path& disk, std::vector<Layer>& layers) {
  constexpr auto passing = std::to_array<std::string_view>({"dev", "home", "proc", "run", "sys", "tmp"});
  for (Layer& layer : layers) {
    const Path changes = disk / "changes" / layer.path / "upper";
    if (layer.link.empty() && !layer.read_only && path_exists(changes))
      layer.lowers.insert(layer.lowers.begin(), changes);
  }
  for (const auto& name : NEAP_TRY(list_directory(disk / "root"))) {
    const Path path = disk / "root" / name;
    if (std::ranges::count(passing, name) > 0 || std::ranges::count(layers, Path(name), &Layer::path) > 0) continue;
    std::error_code unknown;
    // First, as other layers may be mounted inside it.
    if (is_symlink(path, unknown)) {
      layers.insert(layers.begin(), {.path = name, .link = read_symlink(path, unknown)});
    } else if (is_directory(path, unknown) && !is_empty(path, unknown) &&
               name.find_first_of(",:\\") == std::string::npos) {
      layers.insert(layers.begin(), {.path = name, .lowers = {path}});
    }
  }
  return {};
}

// A disk's account files name the default user of the machine that wrote them.
Result<> renew_accounts(Layer& etc, const Path& top) {
  NEAP_TRY(make_directory(top));
  for (const std::string_view name : {"passwd", "group", "shadow"}) {
    const auto written = std::ranges::find_if(etc.lowers, [&](const Path& lower) { return path_exists(lower / name); });
    const std::string merged =
        with_added_accounts(NEAP_TRY(read_file(etc.lowers.back() / name)), NEAP_TRY(read_file(*written / name)));
    NEAP_TRY(write_atomically(top / name, merged, {.mode = name == "shadow" ? 0600U : 0644U}));
  }
  etc.lowers.insert(etc.lowers.begin(), top);
  return {};
}

// mountinfo writes a space, tab, line end or backslash as an octal escape.
std::string as_in_mountinfo(const Path& path) {
  std::string escaped;
  for (const char c : path.native()) {
    escaped += std::string_view(" \t\n\\").contains(c) ? fmt::format("\\{:03o}", c) : std::string(1, c);
  }
  return escaped;
}

}  // namespace

bool has_mounts_inside(std::string_view mountinfo, const Path& directory) {
  const std::string prefix = as_in_mountinfo(directory) + "/";
  return std::ranges::any_of(lines_of(mountinfo), [&](std::string_view line) {
    const auto words = words_of(line);
    return words.size() > 4 && words[4].starts_with(prefix);
  });
}

Path base_of(const Path& image) {
  std::error_code plain;
  const Path parent = read_symlink(image / parent_link, plain);
  return plain || !path_exists(image / "changes") ? image : base_of(image / parent);
}

Result<ImageSource> ImageSource::open(const Path& root, bool privileged) {
  ImageSource source;
  std::error_code error;
  if (base_of(root) != root) {
    source = NEAP_TRY(open(root / read_symlink(root / parent_link, error), privileged));
    source.disks_.push_back({.path = absolute(root, error), .mount = privileged ? NEAP_TRY(clone_tree(root)) : Fd()});
    return source;
  }
  source.root_ = canonical(root, error);
  if (error) return system_failure(fmt::format("open the image {}", root), error.value());
  const std::string mountinfo = NEAP_TRY(read_file("/proc/self/mountinfo"));
  std::vector<Path> paths(system_directories.begin(), system_directories.end());
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const Path path = source.root_ / paths[i];
    Tree tree{.path = paths[i], .link = read_symlink(path, error), .has_mounts = has_mounts_inside(mountinfo, path)};
    if (tree.link.empty() && !is_directory(path, error)) continue;
    // These two must take new files, so they are split up rather than shown read-only.
    if (tree.has_mounts && (tree.path == "usr" || tree.path == "opt")) {
      for (const auto& name : NEAP_TRY(list_directory(path))) paths.push_back(tree.path / name);
      continue;
    }
    if (tree.path.native().find_first_of(",:\\") != std::string::npos)
      tree.has_mounts = true;  // no overlay can name it
    if (privileged && tree.link.empty()) tree.mount = NEAP_TRY(clone_tree(path));
    source.trees_.push_back(std::move(tree));
  }
  return source;
}

void ImageSource::map_owners(pid_t process) const {
  // A disk's files already belong to the sandbox's users.
  for (const auto& disk : disks_) {
    mount_attr locked{.attr_set = MOUNT_ATTR_RDONLY, .propagation = MS_PRIVATE};
    if (disk.mount) mount_setattr(disk.mount.get(), "", AT_EMPTY_PATH | AT_RECURSIVE, &locked, sizeof locked);
  }
  const auto owners = open_file(fmt::format("/proc/{}/ns/user", process), O_RDONLY);
  for (const auto& tree : trees_) {
    if (!owners || !tree.mount) continue;
    // A clone of a shared mount would pass mounts made on it back to the host.
    mount_attr locked{.attr_set = MOUNT_ATTR_RDONLY, .propagation = MS_PRIVATE};
    mount_setattr(tree.mount.get(), "", AT_EMPTY_PATH | AT_RECURSIVE, &locked, sizeof locked);
    // A tree with mounts inside is shown as it is, not through an overlay, so it must stay out of root's reach.
    if (tree.has_mounts) continue;
    mount_attr mapped{.attr_set = MOUNT_ATTR_IDMAP, .userns_fd = static_cast<std::uint64_t>(owners->get())};
    mount_setattr(tree.mount.get(), "", AT_EMPTY_PATH, &mapped, sizeof mapped);
  }
}

Result<> ImageSource::attach(Tree& tree, const Path& target) const {
  const Fd mount = tree.mount ? std::move(tree.mount) : NEAP_TRY(clone_tree(root_ / tree.path));
  NEAP_TRY(make_directory(target));
  return checked(move_mount(mount.get(), "", AT_FDCWD, target.c_str(), MOVE_MOUNT_F_EMPTY_PATH),
                 fmt::format("mount {}", root_ / tree.path));
}

Result<std::vector<Layer>> ImageSource::stage(const Path& stage, const std::string& user) {
  std::vector<Layer> layers;
  for (auto& tree : trees_) {
    const Path lower = stage / "image" / tree.path;
    const Path top = stage / "top" / tree.path;
    Layer layer{.path = tree.path, .link = tree.link};
    if (tree.link.empty()) {
      NEAP_TRY(attach(tree, lower));
      if (tree.path == "etc") {
        NEAP_TRY(make_settings(lower, top, user));
        layer.lowers = {top};
      } else if (tree.has_mounts) {
        layer.lowers = {lower};
        layer.read_only = true;
      } else {
        NEAP_TRY(make_top_layer(lower, top));
        layer.lowers = {top, lower};
      }
    }
    layers.push_back(std::move(layer));
  }
  for (std::size_t i = 0; i < disks_.size(); ++i) {
    const Path disk = stage / "disks" / std::to_string(i);
    NEAP_TRY(attach(disks_[i], disk));
    NEAP_TRY(add_disk(disk, layers));
  }
  const auto etc = std::ranges::find(layers, "etc", &Layer::path);
  if (etc != layers.end() && etc->lowers.size() > 1) NEAP_TRY(renew_accounts(*etc, stage / "accounts"));
  return layers;
}

}  // namespace neap::sandbox
