// Sandboxes with nothing of neap in them, for bench/burst.py.
//   bare-nodes COUNT HEAD_SCRIPT NODE_SCRIPT
// Works in the current directory. The head's script prints a line when the nodes are to start, and another when they
// are in service. The seconds between the two are printed. A node's script gets its number, from 1.

#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/text.h"
#include "sandbox/machine.h"
#include "sandbox/namespaces.h"

namespace neap::sandbox {
namespace {

// As in a local cluster.
constexpr HostNumber head_number{4};

Result<> await_line(const Fd& pipe) {
  for (char byte = 0; byte != '\n';) {
    if (!wait_readable(pipe.get(), 10min) || read(pipe.get(), &byte, 1) != 1)
      return fail("head", "the head's script has ended, or hangs");
  }
  return {};
}

Result<> time_nodes(ImageSource& image, int count, const std::string& head_script, const std::string& node_script) {
  const Path stage = "stage";
  NEAP_TRY(make_mounts_private());
  NEAP_TRY(mount_new("proc", "/proc", MS_NOSUID | MS_NODEV | MS_NOEXEC));
  NEAP_TRY(make_bridge());
  NEAP_TRY(mount_new("tmpfs", stage, 0, "mode=755"));
  const auto layers = NEAP_TRY(image.stage(stage / "image", "user"));
  Pipe console = NEAP_TRY(make_pipe());
  const Machine head{.disk = stage / "head",
                     .number = head_number,
                     .init = {"/bin/bash", "-ec", head_script},
                     .console = console.writer.get()};
  NEAP_TRY(boot(layers, {&head, 1}));
  console.writer.close();
  std::vector<Machine> nodes;
  for (int number = 1; number <= count; ++number) {
    nodes.push_back({.disk = stage / std::to_string(number),
                     .number = HostNumber{std::to_underlying(first_pooled_number) + number},
                     .init = {"/bin/bash", "-ec", node_script, "node", std::to_string(number)},
                     .console = STDERR_FILENO});
  }
  NEAP_TRY(await_line(console.reader));
  const auto began = std::chrono::steady_clock::now();
  NEAP_TRY(boot(layers, nodes));
  NEAP_TRY(await_line(console.reader));
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
  return write_all(STDOUT_FILENO, fmt::format("{}\n", took.count()), "the time");
}

Result<> run_bare_nodes(const std::vector<std::string>& arguments) {
  const auto count = arguments.size() == 3 ? parse_integer(arguments[0]) : std::nullopt;
  if (!count) return fail("usage", "usage: bare-nodes COUNT HEAD_SCRIPT NODE_SCRIPT");
  const IdMap ids = choose_id_map(read_host_ids());
  ImageSource image = NEAP_TRY(ImageSource::open("/", ids.mode == IdMode::shifted));
  NEAP_TRY(make_directory("stage"));
  // The nodes end with their PID namespace.
  return run_isolated(
      {.ids = ids,
       .namespaces = CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWUTS | CLONE_NEWIPC,
       .when_mapped = [&](pid_t child) { image.map_owners(child); },
       .prepare = [&] { return time_nodes(image, static_cast<int>(*count), arguments[1], arguments[2]); }});
}

}  // namespace
}  // namespace neap::sandbox

int main(int argc, char** argv) {
  const auto ran = neap::sandbox::run_bare_nodes({argv + 1, argv + argc});
  if (!ran) fmt::print(stderr, "bare-nodes: {}\n", ran.error().cause);
  return ran ? 0 : 1;
}
