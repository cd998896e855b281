#include "base/files.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/digest.h"

namespace neap {
namespace {

Result<> fill(const Fd& file, const Path& path, std::string_view content, const WriteOptions& options) {
  const std::string action = fmt::format("write {}", path);
  NEAP_TRY(write_all(file.get(), content, path.native()));
  if (options.owner) NEAP_TRY(checked(fchown(file.get(), options.owner->user, options.owner->group), action));
  NEAP_TRY(checked(fchmod(file.get(), options.mode), action));
  return options.durable ? checked(fsync(file.get()), action) : Result<>{};
}

Path parent_of(const Path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

}  // namespace

void Fd::close() {
  if (number_ >= 0) ::close(std::exchange(number_, -1));
}

Path Fd::path() const { return fmt::format("/proc/self/fd/{}", number_); }

Result<Fd> open_file(const Path& path, int flags, mode_t mode) {
  Fd file(open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!file) return system_failure(fmt::format("open {}", path));
  return file;
}

Result<Pipe> make_pipe() {
  std::array<int, 2> ends{};
  NEAP_TRY(checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe"));
  return Pipe{.reader = Fd(ends[0]), .writer = Fd(ends[1])};
}

bool wait_readable(int fd, Duration timeout) {
  const Deadline deadline(timeout);
  pollfd watched{.fd = fd, .events = POLLIN};
  while (poll(&watched, 1, static_cast<int>(std::min<Duration::rep>(deadline.left().count(), INT_MAX))) <= 0) {
    if (deadline.passed()) return false;
  }
  return true;
}

void raise_file_limit(std::size_t most) {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_cur >= most) return;
  files.rlim_cur = std::min<rlim_t>(files.rlim_max, most);
  setrlimit(RLIMIT_NOFILE, &files);
}

Result<std::string> read_all(int fd, std::string_view what, std::size_t limit) {
  std::string content;
  std::array<char, 16384> buffer{};
  while (const auto got = TEMP_FAILURE_RETRY(read(fd, buffer.data(), buffer.size()))) {
    if (got < 0) return system_failure(fmt::format("read {}", what));
    content.append(buffer.data(), got);
    if (content.size() > limit) {
      return fail("too_large", fmt::format("{} is larger than {} KiB", what, limit / 1024),
                  "check that this is the file that you meant");
    }
  }
  return content;
}

Result<std::string> read_file(const Path& path, std::size_t limit) {
  const Fd file = NEAP_TRY(open_file(path, O_RDONLY));
  return read_all(file.get(), path.native(), limit);
}

Result<std::optional<std::string>> read_file_if_present(const Path& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && errno == ENOENT) return std::nullopt;
  if (!file) return system_failure(fmt::format("open {}", path));
  return NEAP_TRY(read_all(file.get(), path.native()));
}

std::string read_tail(const Fd& file, off_t begin, off_t end, std::size_t limit) {
  std::string text(std::min<std::size_t>(std::max<off_t>(end - begin, 0), limit), '\0');
  const auto got = TEMP_FAILURE_RETRY(pread(file.get(), text.data(), text.size(), end - std::ssize(text)));
  text.resize(std::max<ssize_t>(got, 0));
  return text;
}

Result<> write_all(int fd, std::string_view bytes, std::string_view what) {
  while (!bytes.empty()) {
    const auto written = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (written < 0) return system_failure(fmt::format("write {}", what));
    bytes.remove_prefix(written);
  }
  return {};
}

Result<> write_atomically(const Path& path, std::string_view content, const WriteOptions& options) {
  const Path temporary = parent_of(path) / fmt::format(".neap-{}", random_hex(12));
  Fd file(open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) return system_failure(fmt::format("write {}", path));
  auto written = fill(file, path, content, options);
  file.close();
  if (written) written = rename_path(temporary, path);
  if (!written) unlink(temporary.c_str());
  if (!written || !options.durable) return written;
  const Fd directory = NEAP_TRY(open_file(parent_of(path), O_RDONLY | O_DIRECTORY));
  return checked(fsync(directory.get()), fmt::format("write {}", path));
}

Result<> write_in_place(const Path& path, std::string_view content) {
  const Fd file = NEAP_TRY(open_file(path, O_WRONLY));
  return write_all(file.get(), content, path.native());
}

Result<> make_directory(const Path& path, mode_t mode, std::optional<Owner> owner) {
  const std::string action = fmt::format("make the directory {}", path);
  if (!path_exists(parent_of(path))) NEAP_TRY(make_directory(parent_of(path)));
  if (mkdir(path.c_str(), mode) != 0) return errno == EEXIST ? Result<>{} : system_failure(action);
  if (owner) NEAP_TRY(checked(chown(path.c_str(), owner->user, owner->group), action));
  return checked(chmod(path.c_str(), mode), action);  // mkdir obeys the umask
}

Result<> make_symlink(const Path& target, const Path& link) {
  unlink(link.c_str());
  return checked(symlink(target.c_str(), link.c_str()), fmt::format("make the link {}", link));
}

Result<> rename_path(const Path& from, const Path& to) {
  return checked(rename(from.c_str(), to.c_str()), fmt::format("move {} to {}", from, to));
}

Result<> remove_tree(const Path& path) {
  std::error_code error;
  std::filesystem::remove_all(path, error);
  if (error) return system_failure(fmt::format("remove {}", path), error.value());
  return {};
}

Result<std::vector<std::string>> list_directory(const Path& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    return system_failure(fmt::format("list {}", path), error.value());
  }
  std::ranges::sort(names);
  return names;
}

bool path_exists(const Path& path) {
  struct stat info{};
  return lstat(path.c_str(), &info) == 0;
}

}  // namespace neap
