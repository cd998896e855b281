#include "provider/aws/node/hardware.h"

#include "base/process.h"
#include "base/text.h"

namespace neap::provider::aws {
namespace {

constexpr auto peer_memory_module = "efa_nv_peermem";

Result<> turn_off_sibling_threads(const Path& root) {
  const Path smt = root / "sys/devices/system/cpu/smt";
  if (trim(read_file(smt / "active").value_or("")) != "1") return {};
  const auto done = write_in_place(smt / "control", "off");
  if (done) return {};
  return fail("boot_failed", "the kernel will not turn multithreading off: " + done.error().cause,
              "remove DisableSimultaneousMultithreading, or use an image with a newer kernel");
}

Result<> load_peer_memory(bool is_real, const Path& root) {
  NEAP_TRY(make_directory(root / "etc/modules-load.d"));
  NEAP_TRY(write_atomically(root / "etc/modules-load.d/neap-gdr.conf", fmt::format("{}\n", peer_memory_module)));
  // Newer drivers reach GPU memory through dma-buf, and have no such module.
  if (is_real) std::ignore = run({.argv = {"modprobe", peer_memory_module}}, 1min);
  return {};
}

}  // namespace

Result<> set_up_hardware(const NodeConfig& config, bool is_real, const Path& root) {
  const AwsMachine& machine = config.machine.aws;
  if (machine.single_thread && is_real) NEAP_TRY(turn_off_sibling_threads(root));
  return machine.gpu_direct && config.shape.gpus > 0 ? load_peer_memory(is_real, root) : Result<>{};
}

}  // namespace neap::provider::aws
