#include "provider/cloud/calls.h"

namespace neap::provider {

Result<> await(std::string_view what, Duration patience, const std::function<Result<bool>()>& done, Duration slowest) {
  Result<bool> seen;
  if (!wait_until([&] { return !(seen = done()) || *seen; }, Deadline(patience), slowest, first_pause)) {
    return fail("timeout", fmt::format("waited {} for {}", format_duration(patience), what), "run the command again");
  }
  NEAP_TRY(seen);
  return {};
}

Failure held_by_nodes(std::string_view resource, std::string_view holder) {
  return fail("in_use", fmt::format("{} is still used by {}", resource, holder),
              "run neap up or neap down again once that node is gone");
}

}  // namespace neap::provider
