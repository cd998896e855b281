#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

namespace neap::slurm {

enum class Base {
  idle,
  allocated,
  mixed,
  down,
  future,   // a placeholder
  unheard,  // UNKNOWN: slurmctld has yet to hear from it
  error,
  other,
};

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
  external,  // it has no slurmd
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
  // Slurm gives it no new job until someone says otherwise.
  bool is_withheld() const;
  bool is_understood() const { return base_ != Base::other && !has(Flag::unknown); }
  // Powered down and "not responding": only a reply clears that, and Slurm never asks such a node.
  bool is_latched() const;
  // In upper case, as Slurm ordered it.
  const std::string& text() const;
  bool operator==(const NodeState& other) const { return base_ == other.base_ && flags_ == other.flags_; }

 private:
  static constexpr std::uint32_t bit(Flag flag) { return 1U << static_cast<unsigned>(flag); }

  Base base_ = Base::other;
  std::uint32_t flags_ = 0;
  std::shared_ptr<const std::string> text_;  // thousands of nodes have copies of one state
};

}  // namespace neap::slurm
