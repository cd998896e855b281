#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/error.h"

namespace neap {

using Path = std::filesystem::path;

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int number) : number_(number) {}
  Fd(Fd&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Fd() { close(); }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }
  void close();
  // Names the open file, whatever has become of its path.
  Path path() const;

 private:
  int number_ = -1;
};

struct Pipe {
  Fd reader;
  Fd writer;
};

struct Owner {
  uid_t user = 0;
  gid_t group = 0;
};

struct WriteOptions {
  mode_t mode = 0644;
  std::optional<Owner> owner;
  bool durable = false;  // survives a power cut, at the price of two syncs
};

// Always adds O_CLOEXEC.
Result<Fd> open_file(const Path& path, int flags, mode_t mode = 0644);
Result<Pipe> make_pipe();
bool wait_readable(int fd, Duration timeout);
// Lets this process open `most` files, or as many as its hard limit allows. Never lowers the limit.
void raise_file_limit(std::size_t most);

inline constexpr std::size_t default_read_limit = std::size_t{256} << 20;
Result<std::string> read_all(int fd, std::string_view what, std::size_t limit = default_read_limit);
Result<std::string> read_file(const Path& path, std::size_t limit = default_read_limit);
Result<std::optional<std::string>> read_file_if_present(const Path& path);
// The bytes from `begin` up to `end`, but only the last `limit` of them. Empty if they cannot be read.
std::string read_tail(const Fd& file, off_t begin, off_t end, std::size_t limit);

Result<> write_all(int fd, std::string_view bytes, std::string_view what);
// Readers see the old content or the new, never a part. The temporary file's name starts with a dot.
Result<> write_atomically(const Path& path, std::string_view content, const WriteOptions& options = {});
// For the kernel's files, which cannot be replaced.
Result<> write_in_place(const Path& path, std::string_view content);

// Makes missing parents too. Mode and owner are set only on a directory that this call makes.
Result<> make_directory(const Path& path, mode_t mode = 0755, std::optional<Owner> owner = {});
Result<> make_symlink(const Path& target, const Path& link);
Result<> rename_path(const Path& from, const Path& to);
// Fine if it is already gone. Follows no link.
Result<> remove_tree(const Path& path);
// The names in a directory, sorted; none if it does not exist.
Result<std::vector<std::string>> list_directory(const Path& path);
// Follows no link.
bool path_exists(const Path& path);

}  // namespace neap

template <>
struct fmt::formatter<neap::Path> : fmt::formatter<fmt::string_view> {
  auto format(const neap::Path& path, fmt::format_context& context) const {
    return fmt::formatter<fmt::string_view>::format(path.native(), context);
  }
};
