#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/parallelcluster/key.h"
#include "formats/yaml/node.h"

namespace neap::formats::parallelcluster {

// A key of the tables, or one item of a list key, together with what the file says for it, if anything.
// It can be read whatever the file holds, so that the rules run beside the validator and one run finds every error.
class Setting {
 public:
  Setting(const Key& key, const yaml::Node& root) : key_(&key), node_(&root), position_(root.position) {}

  // `name` must be in this section's table.
  Setting operator[](std::string_view name) const;
  // The known keys that the file sets in this section.
  std::vector<Setting> children() const;
  std::vector<Setting> items() const;

  const Key& key() const { return *key_; }
  bool is_list() const { return key_->is_list && !is_item_; }
  bool is_set() const { return node_ != nullptr; }
  const yaml::Node& node() const { return *node_; }

  // "Scheduling.SlurmQueues[gpu].Networking"
  std::string path() const { return path_.empty() ? "the file" : path_; }
  // Both fall back on the nearest section that is set.
  Position position() const { return position_; }
  Position value_position() const { return is_set() && node_->kind != yaml::Kind::null ? node_->position : position_; }

  // The file's value, or the table's default if it is not set. Nothing if it is invalid.
  std::optional<std::string> text() const;
  std::optional<std::int64_t> integer() const;
  bool is_true() const;

 private:
  Setting() = default;
  std::optional<yaml::Node> scalar() const;

  const Key* key_ = nullptr;
  const yaml::Node* node_ = nullptr;
  Position position_;
  std::string path_;
  bool is_item_ = false;
};

}  // namespace neap::formats::parallelcluster
