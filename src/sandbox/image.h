#pragma once

// What a sandbox sees of the host, or of the root directory that stands in for it: its programs and its settings.

#include <string>
#include <vector>

#include "base/files.h"

namespace neap::sandbox {

// A directory at the top of every sandbox's root.
struct Layer {
  Path path;                 // relative: "usr"
  Path link;                 // if it is only a link
  std::vector<Path> lowers;  // else what it is made of, from the top down
  bool read_only = false;    // something is mounted inside it, which an overlay would hide
  bool operator==(const Layer&) const = default;
};

// A machine's disk is an image too, once a link of this name in it leads to the image that the machine booted.
inline constexpr auto parent_link = "parent";
// The root directory at the bottom of such a stack.
Path base_of(const Path& image);

// Takes hold of an image outside the user namespace, where its path may be out of reach.
class ImageSource {
 public:
  // `privileged`: the caller may mount here, so the image is held by its mounts and no longer by its path.
  static Result<ImageSource> open(const Path& root, bool privileged);

  // Makes the image's files belong to the root of `process`'s user namespace, where the file system can do that.
  void map_owners(pid_t process) const;

  // Inside the new user and mount namespaces: mounts it below `stage`, with an /etc of its own.
  Result<std::vector<Layer>> stage(const Path& stage, const std::string& user);

 private:
  struct Tree {
    Path path;
    Path link;
    Fd mount;  // detached
    bool has_mounts = false;
  };
  Result<> attach(Tree& tree, const Path& target) const;

  Path root_;
  std::vector<Tree> trees_;
  std::vector<Tree> disks_;  // from the bottom up
};

// Whether /proc/self/mountinfo has a mount point strictly inside `directory`.
bool has_mounts_inside(std::string_view mountinfo, const Path& directory);

}  // namespace neap::sandbox
