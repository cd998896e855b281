#include "cli/pcluster/change_set.h"

#include <algorithm>

namespace neap::cli::pcluster {
namespace {

using YamlKind = formats::yaml::Kind;
using YamlNode = formats::yaml::Node;
using Members = std::vector<std::pair<std::string, const YamlNode*>>;

std::string flow_text(const YamlNode* node) {
  if (node == nullptr || node->kind == YamlKind::null) return "-";
  if (node->kind == YamlKind::scalar) return node->text;
  std::vector<std::string> parts;
  parts.reserve(node->items.size() + node->entries.size());
  for (const auto& item : node->items) parts.push_back(flow_text(&item));
  for (const auto& entry : node->entries) parts.push_back(fmt::format("{}: {}", entry.key, flow_text(&entry.value)));
  return node->kind == YamlKind::list ? fmt::format("[{}]", fmt::join(parts, ", "))
                                      : fmt::format("{{{}}}", fmt::join(parts, ", "));
}

// None unless every item has a name of its own.
std::optional<Members> named_items(const YamlNode* list) {
  Members members;
  if (list == nullptr) return members;
  if (list->kind != YamlKind::list) return std::nullopt;
  for (const YamlNode& item : list->items) {
    const formats::yaml::Entry* name = nullptr;
    for (const auto* const key : {"Name", "Key", "InstanceType", "Policy", "BucketName"}) {
      if (name == nullptr) name = item.find(key);
    }
    if (name == nullptr || std::ranges::count(members, name->value.text, &Members::value_type::first) > 0)
      return std::nullopt;
    members.emplace_back(name->value.text, &item);
  }
  return members;
}

std::optional<Members> keyed_values(const YamlNode* map) {
  Members members;
  if (map == nullptr) return members;
  if (map->kind != YamlKind::map) return std::nullopt;
  for (const auto& entry : map->entries) members.emplace_back(entry.key, &entry.value);
  return members;
}

// Calls `visit` with each name and what either side has under it.
template <class Visit>
void for_each_pair(const Members& current, const Members& requested, Visit visit) {
  const auto in = [](const Members& members, const std::string& name) {
    const auto found = std::ranges::find(members, name, &Members::value_type::first);
    return found == members.end() ? nullptr : found->second;
  };
  for (const auto& [name, node] : requested) visit(name, in(current, name), node);
  for (const auto& [name, node] : current) {
    if (in(requested, name) == nullptr) visit(name, node, nullptr);
  }
}

void add_differences(const std::string& path, const YamlNode* current, const YamlNode* requested,
                     std::vector<Difference>& all) {
  if (const auto old_keys = keyed_values(current), new_keys = keyed_values(requested); old_keys && new_keys) {
    return for_each_pair(*old_keys, *new_keys, [&](const std::string& key, const YamlNode* a, const YamlNode* b) {
      add_differences(path.empty() ? key : path + "." + key, a, b, all);
    });
  }
  if (const auto old_items = named_items(current), new_items = named_items(requested); old_items && new_items) {
    return for_each_pair(*old_items, *new_items, [&](const std::string& name, const YamlNode* a, const YamlNode* b) {
      if (a != nullptr && b != nullptr) return add_differences(fmt::format("{}[{}]", path, name), a, b, all);
      all.push_back({path, flow_text(a), flow_text(b)});
    });
  }
  if (flow_text(current) != flow_text(requested)) all.push_back({path, flow_text(current), flow_text(requested)});
}

}  // namespace

std::vector<Difference> differences_between(const formats::yaml::Node& current, const formats::yaml::Node& requested) {
  std::vector<Difference> all;
  add_differences("", &current, &requested, all);
  return all;
}

}  // namespace neap::cli::pcluster
