#include "provider/gcp/marks.h"

#include <algorithm>

#include "base/digest.h"
#include "base/text.h"

namespace neap::provider::gcp {
namespace {

constexpr std::string_view lead = "neap ";
// Last, as it may hold anything.
constexpr std::string_view name_field = " name=";
constexpr auto capitals_label = "neap-capitals";
constexpr auto incarnation_label = "neap-incarnation";
constexpr auto deletion_label = "neap-deletion";
constexpr auto name_label = "neap-name";

std::string replaced(std::string text, char from, char to) {
  std::ranges::replace(text, from, to);
  return text;
}

std::string slug(std::string_view text, std::size_t longest) {
  std::string plain = lower_case(text.substr(0, longest));
  std::ranges::replace_if(plain, [](unsigned char c) { return c > 127 || std::isalnum(c) == 0; }, '-');
  return plain;
}

// Only the very word allows a delete.
Deletion deletion_named(std::string_view word) {
  return word == name_of(Deletion::remove) ? Deletion::remove : Deletion::keep;
}

std::optional<Stamp> from_description(std::string_view text) {
  const auto name = text.find(name_field);
  if (!text.starts_with(lead) || name == std::string_view::npos) return std::nullopt;
  std::map<std::string_view, std::string> fields;
  for (const auto word : words_of(text.substr(0, name))) {
    if (const auto parts = split(word, '='); parts.size() == 2) fields[parts[0]] = parts[1];
  }
  return Stamp{ClusterName(fields["cluster"]),
               std::string(text.substr(name + name_field.size())),
               {Incarnation(fields["incarnation"]), deletion_named(fields["deletion"]), fields["digest"]}};
}

Stamp from_labels(const Value& labels) {
  std::string cluster = labels[label::cluster].text();
  const std::string& capitals = labels[capitals_label].text();
  for (std::size_t i = 0; i < std::min(cluster.size(), capitals.size()); ++i) {
    if (capitals[i] == '1') cluster[i] = static_cast<char>(std::toupper(cluster[i]));
  }
  return {ClusterName(cluster),
          labels[name_label].text(),
          {Incarnation(labels[incarnation_label].text()), deletion_named(labels[deletion_label].text())}};
}

}  // namespace

std::string description_of(const Stamp& stamp) {
  return fmt::format("{}cluster={} incarnation={} deletion={} digest={}{}{}", lead, stamp.cluster,
                     stamp.marks.incarnation, name_of(stamp.marks.deletion), stamp.marks.digest, name_field,
                     stamp.name);
}

Labels marked_labels(Labels labels, const ClusterName& cluster) {
  labels[label::cluster] = lower_case(cluster.text());
  return labels;
}

Labels stamped_labels(Labels labels, const Stamp& stamp) {
  labels[label::digest] = replaced(stamp.marks.digest, '.', '_');
  return marked_labels(std::move(labels), stamp.cluster);
}

Labels bucket_labels(Labels labels, const Stamp& stamp) {
  std::string capitals;
  for (const unsigned char c : stamp.cluster.text()) capitals += std::isupper(c) != 0 ? '1' : '0';
  if (capitals.contains('1')) labels[capitals_label] = capitals;
  labels[incarnation_label] = stamp.marks.incarnation.text();
  labels[deletion_label] = name_of(stamp.marks.deletion);
  labels[name_label] = stamp.name;
  return stamped_labels(std::move(labels), stamp);
}

std::optional<Stamp> stamp_on(const Value& resource) {
  const Value& labels = resource["labels"];
  Stamp stamp = from_description(resource["description"].text()).value_or(from_labels(labels));
  if (stamp.cluster.empty() || stamp.name.empty() || stamp.marks.incarnation.empty()) return std::nullopt;
  if (labels[label::digest].exists()) stamp.marks.digest = replaced(labels[label::digest].text(), '_', '.');
  return stamp;
}

std::string cluster_filter(const ClusterName& cluster) {
  return fmt::format(R"(labels.{} = "{}")", label::cluster, lower_case(cluster.text()));
}

std::string stem_of(const ClusterName& cluster) {
  const std::string& name = cluster.text();
  const bool starts_well = !name.empty() && std::isalpha(static_cast<unsigned char>(name[0])) != 0;
  return fmt::format("{}-{}", slug(starts_well ? name : "n" + name, 16), sha256_hex(name).substr(0, 8));
}

std::string physical_name(const ClusterName& cluster, std::string_view name) {
  return fmt::format("{}-{}-{}", stem_of(cluster), slug(name, 24), sha256_hex(name).substr(0, 8));
}

std::string store_name(std::string_view project, const ClusterName& cluster) {
  return "neap-" + sha256_hex(fmt::format("{}/{}", project, cluster)).substr(0, 32);
}

std::string address_key(std::string_view storage) {
  return fmt::format("{}/{}", storage_folder, short_digest(storage));
}

InstanceId instance_id(std::string_view name, std::string_view zone) {
  return InstanceId(fmt::format("{}.{}", name, zone));
}

std::string instance_link(std::string_view project, const InstanceId& id) {
  const auto parts = split(id.text(), '.');
  return fmt::format("projects/{}/zones/{}/instances/{}", project, parts.back(), parts.front());
}

}  // namespace neap::provider::gcp
