#include "formats/parallelcluster/setting.h"

#include <stdexcept>

#include "formats/parallelcluster/values.h"
#include "formats/yaml/scalars.h"

namespace neap::formats::parallelcluster {

Setting Setting::operator[](std::string_view name) const {
  Setting child;
  child.key_ = key_->find(name);
  if (child.key_ == nullptr) throw std::logic_error(fmt::format("the table of {} has no key {}", path(), name));
  const yaml::Entry* const entry = is_set() && !is_list() ? node_->find(name) : nullptr;
  child.node_ = entry != nullptr ? &entry->value : nullptr;
  child.position_ = entry != nullptr ? entry->position : position_;
  child.path_ = path_.empty() ? std::string(name) : fmt::format("{}.{}", path_, name);
  return child;
}

std::vector<Setting> Setting::children() const {
  std::vector<Setting> found;
  if (!is_set() || is_list()) return found;
  for (const auto& entry : node_->entries) {
    if (key_->find(entry.key) != nullptr) found.push_back((*this)[entry.key]);
  }
  return found;
}

std::vector<Setting> Setting::items() const {
  std::vector<Setting> found;
  if (!is_set() || !is_list()) return found;
  for (const auto& node : node_->items) {
    const yaml::Entry* const name = key_->find("Name") != nullptr ? node.find("Name") : nullptr;
    const bool is_named = name != nullptr && !name->value.text.empty();
    Setting item(*key_, node);
    item.path_ = fmt::format("{}[{}]", path_, is_named ? excerpt(name->value.text) : std::to_string(found.size()));
    item.is_item_ = true;
    found.push_back(std::move(item));
  }
  return found;
}

std::optional<yaml::Node> Setting::scalar() const {
  if (!is_set()) {
    if (key_->default_value.empty()) return std::nullopt;
    return yaml::Node{.kind = yaml::Kind::scalar, .text = std::string(key_->default_value)};
  }
  if (node_->kind != yaml::Kind::scalar || value_error(*this)) return std::nullopt;
  return *node_;
}

std::optional<std::string> Setting::text() const {
  const auto value = scalar();
  return value ? std::optional(value->text) : std::nullopt;
}

std::optional<std::int64_t> Setting::integer() const {
  const auto value = scalar();
  return value ? yaml::to_integer(*value) : std::nullopt;
}

bool Setting::is_true() const {
  const auto value = scalar();
  return value && yaml::to_boolean(*value) == true;
}

}  // namespace neap::formats::parallelcluster
