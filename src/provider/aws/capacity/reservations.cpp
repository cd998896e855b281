#include "provider/aws/capacity/reservations.h"

#include "provider/aws/client/haste.h"
#include "provider/cloud/dates.h"

namespace neap::provider::aws {
namespace {

// EC2 starts to terminate a block's instances this long before its end.
constexpr Duration termination_lead = 30min;
constexpr Duration ultraserver_lead = 1h;
constexpr Duration time_to_drain = 30min;
// An owner may extend a block.
constexpr Duration routine_look = 5min;
constexpr Duration eager_look = 30s;

bool is_yet_to_begin(const Xml& block) {
  const std::string& state = block["state"].text;
  return state == "scheduled" || state == "payment-pending" || state == "pending" || state == "delayed" ||
         state == "assessing";
}

bool is_due(const std::optional<Xml>& block, Time now) {
  return block && is_yet_to_begin(*block) && parse_timestamp((*block)["startDate"].text) <= now;
}

}  // namespace

Result<std::optional<Xml>> describe_reservation(const Site& site, const std::string& id) {
  const auto listed =
      site.describe("DescribeCapacityReservations", "capacityReservationSet", {}, {{"CapacityReservationId.1", id}});
  if (failed_with(listed, {"InvalidCapacityReservationId.Malformed"})) return std::nullopt;
  NEAP_TRY(or_missing(listed));
  return listed && !listed->empty() ? std::optional(listed->front()) : std::nullopt;
}

std::optional<Error> closure_of(const std::string& id, const std::optional<Xml>& block, Time now) {
  const auto closed = [&](std::string code, std::string_view what, std::string fix) {
    return Error{std::move(code), fmt::format("the Capacity Block {} {}", id, what), std::move(fix)};
  };
  const std::string another = "name another block in the file, or remove the compute resource; then run neap up";
  if (!block) return closed("block_ended", "no longer exists", another);
  const std::string& state = (*block)["state"].text;
  if (is_yet_to_begin(*block)) {
    const auto start = parse_timestamp((*block)["startDate"].text);
    return closed("block_inactive",
                  fmt::format("is not active yet: it is {}{}", state, start ? ", for " + format_time(*start) : ""),
                  "nothing: its nodes start when it does");
  }
  if (state != "active") return closed("block_ended", "is " + state, another);
  const auto end = parse_timestamp((*block)["endDate"].text);
  if (!end) return std::nullopt;
  const Time termination =
      *end - ((*block)["instanceType"].text.starts_with("p6e") ? ultraserver_lead : termination_lead);
  if (now < termination - time_to_drain) return std::nullopt;
  return closed("block_ending",
                fmt::format("is ending: EC2 terminates its instances from {}", format_time(termination)),
                "have its jobs save their work, or extend the block");
}

void BlockWatch::follow(const Spec& spec) {
  blocks_.clear();
  for (const Group& group : groups_of(spec)) {
    if (const AwsReservation& reservation = group.machine.aws.reservation; reservation.is_block)
      blocks_[group.name] = reservation.id;
  }
  // An operator who has just changed a block need not wait for the next look.
  for (auto& [id, sighting] : seen_) sighting.at = {};
}

std::map<GroupName, Error> BlockWatch::closures(const Site& site) {
  std::map<GroupName, Error> all;
  for (const auto& [group, id] : blocks_) {
    Sighting& sighting = seen_[id];
    const Duration period = sighting.failure || is_due(sighting.block, now()) ? eager_look : routine_look;
    if (std::chrono::abs(now() - sighting.at) >= period) {
      const client::Haste haste;  // launches wait for this pass
      const auto described = describe_reservation(site, id);
      if (described) sighting = {.is_known = true, .block = *described};
      if (!described) sighting.failure = described.error();
      sighting.at = now();
    }
    // Unknown is not closed: a launch will tell.
    if (!sighting.is_known || (sighting.failure && is_due(sighting.block, now()))) continue;
    if (auto closure = closure_of(id, sighting.block, now())) all[group] = *std::move(closure);
  }
  return all;
}

std::optional<Error> BlockWatch::failure() const {
  for (const auto& [group, id] : blocks_) {
    if (const auto found = seen_.find(id); found != seen_.end() && found->second.failure) return found->second.failure;
  }
  return std::nullopt;
}

}  // namespace neap::provider::aws
