#include "slurm/node_state.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"

namespace neap::slurm {
namespace {

constexpr auto bases = std::to_array<std::pair<std::string_view, Base>>({{"IDLE", Base::idle},
                                                                         {"ALLOCATED", Base::allocated},
                                                                         {"MIXED", Base::mixed},
                                                                         {"DOWN", Base::down},
                                                                         {"FUTURE", Base::future},
                                                                         {"UNKNOWN", Base::unheard},
                                                                         {"ERROR", Base::error}});

constexpr auto flag_names = std::to_array<std::pair<std::string_view, Flag>>({
    {"CLOUD", Flag::cloud},
    {"POWERED_DOWN", Flag::powered_down},
    {"POWER_UP", Flag::power_up},
    {"POWERING_UP", Flag::powering_up},
    {"POWER_DOWN", Flag::power_down},
    {"POWERING_DOWN", Flag::powering_down},
    {"NOT_RESPONDING", Flag::not_responding},
    {"DRAIN", Flag::drain},
    {"FAIL", Flag::fail},
    {"COMPLETING", Flag::completing},
    {"INVALID_REG", Flag::invalid_reg},
    {"RESERVED", Flag::reserved},
    {"MAINTENANCE", Flag::maintenance},
    {"PLANNED", Flag::planned},
    {"REBOOT_REQUESTED", Flag::reboot_requested},
    {"REBOOT_ISSUED", Flag::reboot_issued},
    {"EXTERNAL", Flag::external},
    {"RESUME", Flag::harmless},
    {"DYNAMIC", Flag::harmless},
    {"DYNAMIC_NORM", Flag::harmless},
    {"DYNAMIC_FUTURE", Flag::harmless},
    {"PERFCTRS", Flag::harmless},
    {"BLOCKED", Flag::harmless},
});

template <class Table, class Value>
Value look_up(const Table& table, std::string_view token, Value otherwise) {
  const auto found = std::ranges::find(table, token, &Table::value_type::first);
  return found == table.end() ? otherwise : found->second;
}

}  // namespace

NodeState::NodeState(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  text_ = std::make_shared<const std::string>(std::move(upper));
  for (const auto token : split(*text_, '+')) {
    const Base base = look_up(bases, token, Base::other);
    if (base != Base::other && base_ == Base::other) {
      base_ = base;
    } else {
      flags_ |= bit(look_up(flag_names, token, Flag::unknown));
    }
  }
}

const std::string& NodeState::text() const {
  static const std::string none;
  return text_ != nullptr ? *text_ : none;
}

bool NodeState::is_withheld() const {
  return base_ == Base::down || base_ == Base::error || base_ == Base::future || has_any({Flag::drain, Flag::fail});
}

bool NodeState::is_latched() const {
  return !has_jobs() && is_understood() && has(Flag::powered_down) && has(Flag::not_responding) && !is_withheld() &&
         !has_any({Flag::completing, Flag::power_up, Flag::powering_up, Flag::power_down, Flag::powering_down});
}

bool NodeState::has_any(std::initializer_list<Flag> flags) const {
  return std::ranges::any_of(flags, [this](Flag flag) { return has(flag); });
}

}  // namespace neap::slurm
