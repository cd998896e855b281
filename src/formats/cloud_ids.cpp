#include "formats/cloud_ids.h"

namespace neap::formats {

void note_cloud_ids(const yaml::Node& node, const Report& report, std::map<std::string, Place>& places) {
  for (const std::string_view prefix : {"subnet-", "sg-", "ami-", "vol-", "snap-", "fs-", "fsvol-", "fc-", "cr-"}) {
    if (node.text.starts_with(prefix)) places.try_emplace(node.text, report.place(node.position));
  }
  for (const auto& item : node.items) note_cloud_ids(item, report, places);
  for (const auto& entry : node.entries) note_cloud_ids(entry.value, report, places);
}

}  // namespace neap::formats
