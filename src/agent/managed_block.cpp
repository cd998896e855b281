#include "agent/managed_block.h"

#include "base/text.h"
#include "protocol/layout.h"
#include "spec/nodes.h"

namespace neap::agent {
namespace {

constexpr std::string_view begin_mark = "# BEGIN neap: it rewrites these lines";
constexpr std::string_view end_mark = "# END neap";

}  // namespace

std::string with_block(std::string_view text, std::string_view block, Position position) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  std::string others;
  // Held back until the end mark proves that the lines are ours.
  std::optional<std::string> inside;
  for (const auto line : text.empty() ? std::vector<std::string_view>{} : split(text, '\n')) {
    if (line == begin_mark) {
      others += inside.value_or("");
      inside = "";
    } else if (line == end_mark) {
      inside.reset();
    } else {
      (inside ? *inside : others).append(line).append("\n");
    }
  }
  others += inside.value_or("");
  const std::string ours = fmt::format("{}\n{}{}\n", begin_mark, block, end_mark);
  return position == Position::first ? ours + others : others + ours;
}

bool has_block(std::string_view text) { return text.contains(begin_mark); }

Result<> keep_block(const Path& file, std::string_view block, Position position) {
  const std::string before = NEAP_TRY(read_file_if_present(file)).value_or("");
  const std::string after = with_block(before, block, position);
  return after == before ? Result<>{} : write_atomically(file, after);
}

std::string hosts_block(const std::map<NodeName, Address>& addresses, std::span<const NodeName> also_resolved,
                        bool with_cloud_names, std::string_view head_alias) {
  std::string block;
  for (const auto& [node, address] : addresses) {
    std::string alias = with_cloud_names ? fmt::format(" ip-{}", fmt::join(split(address.text(), '.'), "-")) : "";
    if (node == head_node && !head_alias.empty()) alias += fmt::format(" {}", head_alias);
    block += fmt::format("{} {}{}\n", address, node, alias);
  }
  for (const auto& node : also_resolved) {
    if (!addresses.contains(node)) block += fmt::format("{} {}\n", layout::nowhere, node);
  }
  return block;
}

}  // namespace neap::agent
