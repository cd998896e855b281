#include "provider/aws/marks.h"

#include <algorithm>

#include "base/digest.h"

namespace neap::provider::aws {
namespace {

std::string slug(std::string_view text, std::size_t longest) {
  std::string plain(text.substr(0, longest));
  std::ranges::replace_if(plain, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  return plain;
}

}  // namespace

Tags named_tags(Tags tags, const ClusterName& cluster, std::string_view name) {
  tags.emplace("Name", fmt::format("{} {}", cluster, name));
  return tags;
}

Tags marked_tags(Tags tags, const Desired& desired, std::string_view name, Deletion deletion) {
  tags = named_tags(std::move(tags), desired.spec.name, name);
  tags[mark::cluster] = desired.spec.name.text();
  tags[mark::incarnation] = desired.incarnation.text();
  tags[mark::name] = name;
  tags[mark::deletion] = name_of(deletion);
  return tags;
}

std::map<std::string, Tags> launch_tags(const Desired& desired, const Group& group) {
  const AwsMachine& machine = group.machine.aws;
  const Deletion root = machine.root.outlives_instance ? Deletion::keep : Deletion::remove;
  std::map<std::string, Tags> tags{{"instance", marked_tags(machine.tags, desired, group.name.text())},
                                   {"volume", marked_tags(machine.tags, desired, part_name, root)}};
  if (group.role != Role::head) tags["network-interface"] = marked_tags(machine.tags, desired, part_name);
  return tags;
}

Tags read_tags(const Xml& list) {
  Tags tags;
  for (const Xml& tag : list.children) {
    const bool capitals = tag["Key"].exists();
    tags[tag[capitals ? "Key" : "key"].text] = tag[capitals ? "Value" : "value"].text;
  }
  return tags;
}

std::optional<Found> to_found(const ClusterName& cluster, std::string_view kind, std::string id, const Tags& tags) {
  const auto tag = [&](const char* key) { return tags.contains(key) ? tags.at(key) : ""; };
  if (tag(mark::cluster) != cluster.text() || tag(mark::incarnation).empty() || tag(mark::name).empty())
    return std::nullopt;
  // Only the very word allows a delete.
  const Deletion deletion = tag(mark::deletion) == name_of(Deletion::remove) ? Deletion::remove : Deletion::keep;
  return Found{
      .key = {.kind = std::string(kind), .name = tag(mark::name)},
      .id = std::move(id),
      .marks = {.incarnation = Incarnation(tag(mark::incarnation)), .deletion = deletion, .digest = tag(mark::digest)},
      .nature = deletion == Deletion::keep ? Nature::data : Nature::fixture};
}

void add_tags(Parameters& parameters, std::string_view prefix, const Tags& tags) {
  int number = 0;
  for (const auto& [key, value] : tags)
    add_members(parameters, fmt::format("{}.{}", prefix, ++number), {{"Key", key}, {"Value", value}});
}

void add_tag_specifications(Parameters& parameters, const std::map<std::string, Tags>& by_type) {
  int number = 0;
  for (const auto& [type, tags] : by_type) {
    parameters[fmt::format("TagSpecification.{}.ResourceType", ++number)] = type;
    add_tags(parameters, fmt::format("TagSpecification.{}.Tag", number), tags);
  }
}

std::string physical_name(const Desired& desired, std::string_view name) {
  return fmt::format("neap-{}-{}-{}", slug(desired.spec.name.text(), 20), slug(name, 20),
                     short_digest(fmt::format("{}/{}/{}", desired.spec.name, desired.incarnation, name)));
}

}  // namespace neap::provider::aws
