#include "formats/toolkit/gcp/site.h"

#include "base/text.h"
#include "formats/toolkit/blueprint.h"

namespace neap::formats::toolkit {

Labels labels_of(const Fields& record, std::string_view key, const GcpSite& site) {
  constexpr std::size_t most_labels = 50;  // of Google's 64, which leaves room for neap's and the Toolkit's
  Labels labels = site.settings.labels;
  const Fields own = record.section(key);
  for (const auto& [name, value] : record.pairs(key)) {
    if (!is_label(name) || std::isdigit(static_cast<unsigned char>(name[0])) != 0 || name[0] == '-' || name[0] == '_') {
      own.refuse(name, "bad_name", "but a label cannot have that name",
                 "start it with a letter, and use at most 63 lower-case letters, digits, - and _");
    } else if (name.starts_with("neap-") || name.starts_with("neap_")) {
      own.refuse(name, "reserved_tag", "but neap knows its resources by labels of such names", "rename it");
    } else if (!value.empty() && !is_label(value)) {
      own.refuse(name, "bad_value", "which is not a label", "use at most 63 lower-case letters, digits, - and _");
    } else if (labels.size() >= most_labels && !labels.contains(name)) {
      record.refuse(key, "bad_value", "with more labels than a resource can take",
                    fmt::format("keep to {} in all", most_labels));
      break;
    } else {
      labels[name] = value;
    }
  }
  if (const std::string type = record.value()["neap_type"].text(); !type.empty()) {
    labels["ghpc_role"] = split(type, '/').front();
    labels["ghpc_module"] = split(type, '/').back();
  }
  return labels;
}

bool claim(std::string_view kind, const std::string& name, const Fields& record, std::string_view key, GcpSite& site) {
  if (site.seen.insert(fmt::format("{} {}", kind, name)).second) return true;
  record.report().error(record.position(key),
                        {"duplicate_name", fmt::format("{} makes a second {} {}", record.label(), kind, excerpt(name)),
                         fmt::format("give it a {} of its own", key)});
  return false;
}

}  // namespace neap::formats::toolkit
