#include "provider/gcp/node/preemption.h"

#include <thread>

#include "protocol/layout.h"
#include "provider/cloud/guest/systemd.h"
#include "provider/cloud/guest/units.h"

namespace neap::provider::gcp {
namespace {

// The rest is for unmounting.
constexpr Duration delay = 22s;

}  // namespace

bool is_preempted(Metadata& metadata) { return metadata.get("instance/preempted").value_or("") == "TRUE"; }

Result<> arm_preemption_delay() {
  return start_unit(unit_name("preemption"),
                    fmt::format("[Unit]\nDescription=neap time for jobs after a preemption\n"
                                "After=network-online.target remote-fs.target slurmstepd.scope {} {} {}\n\n"
                                "[Service]\nExecStart=/bin/true\nRemainAfterExit=yes\nExecStop={} internal gcp-delay\n",
                                unit_name("agent"), unit_name("slurmd"), unit_name("munged"), layout::program));
}

int delay_if_preempted() {
  if (Metadata metadata; is_preempted(metadata)) std::this_thread::sleep_for(delay);
  return 0;
}

}  // namespace neap::provider::gcp
