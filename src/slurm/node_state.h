#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace neap::slurm {

enum class Base { idle, allocated, mixed, down, other };

enum class Flag {
  cloud,
  powered_down,
  power_up,
  powering_up,
  power_down,
  powering_down,
  not_responding,
  drain,
  fail,
  completing,
  invalid_reg,
  reserved,
  maintenance,
  planned,
  reboot_requested,
  reboot_issued,
  harmless,  // says nothing about whether the node works: DYNAMIC_NORM, BLOCKED and the like
  unknown,
};

// "IDLE+CLOUD+POWERED_DOWN": a base state and flags, in any order and either case.
class NodeState {
 public:
  NodeState() = default;
  explicit NodeState(std::string_view text);

  Base base() const { return base_; }
  bool has(Flag flag) const { return (flags_ & bit(flag)) != 0; }
  bool has_any(std::initializer_list<Flag> flags) const;
  bool has_jobs() const { return base_ == Base::allocated || base_ == Base::mixed || has(Flag::completing); }
  // In upper case, as Slurm ordered it.
  const std::string& text() const { return text_; }
  bool operator==(const NodeState&) const = default;

 private:
  static constexpr std::uint32_t bit(Flag flag) { return 1U << static_cast<unsigned>(flag); }

  Base base_ = Base::other;
  std::uint32_t flags_ = 0;
  std::string text_;
};

}  // namespace neap::slurm
