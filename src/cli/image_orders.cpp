// A file becomes the order for a builder.

#include <algorithm>

#include "base/digest.h"
#include "base/text.h"
#include "cli/cluster_file.h"
#include "cli/image.h"
#include "cli/locate.h"
#include "cli/scripts.h"
#include "deploy/image_steps.h"
#include "formats/image_file.h"
#include "provider/programs.h"

namespace neap::cli {
namespace {

constexpr std::size_t largest_component = std::size_t{64} << 20;
constexpr Duration longest_check = 20min;

// "host", an image that was built here, or a root directory.
Result<std::optional<Path>> find_local_parent(const Path& home, const Path& folder, const std::string& reference) {
  if (reference == "host") return Path("/");
  if (auto built = NEAP_TRY(provider::find_local_image(home, reference))) return built;
  std::error_code absent;
  const Path root = canonical(folder / reference, absent);
  return absent || reference.empty() ? std::nullopt : std::optional(root);
}

Error no_local_image(const std::string& reference) {
  return {"missing_image", fmt::format("{} is neither an image that was built here nor a directory", reference),
          "write host, a root directory, or a name that neap image list shows"};
}

// A cloud's file is rehearsed on this machine's own programs.
Result<> locate_local_parent(formats::ImageFile& file, const Path& home, const Path& folder,
                             std::vector<Finding>& findings) {
  std::string& parent = file.recipe.parent;
  const auto found = NEAP_TRY(find_local_parent(home, folder, parent));
  if (!found && (parent.starts_with("ami-") || parent.starts_with("arn:") || parent.contains("global/images/"))) {
    findings.push_back({.code = "not_rehearsed",
                        .severity = Severity::note,
                        .message = fmt::format("{} is not rehearsed: the image is a layer over this machine", parent),
                        .fix = "nothing to change",
                        .place = file.parent});
  } else if (!found) {
    findings.emplace_back(to_finding(no_local_image(parent))).place = file.parent;
  }
  parent = found.value_or("/");
  return {};
}

struct ComponentSources {
  provider::Images& images;
  Path folder;
  const std::vector<ScriptMap>& maps;

  Result<std::string> content_of(const formats::ImageComponent& component) const {
    const std::string& source = component.source;
    if (const ScriptMap* map = map_for(source, maps))
      return read_named_file(mapped_path(source, *map), largest_component);
    if (component.is_arn && images.location().provider == ProviderKind::gcp)
      return fail("unsupported", "Image Builder is AWS's", "write it as a component of Type script");
    return component.is_arn || source.contains("://") ? images.fetch(source)
                                                      : read_named_file(folder / source, largest_component);
  }

  Result<BuildSteps> steps_of(const formats::ImageComponent& component, int number) const {
    std::string content = NEAP_TRY(content_of(component));
    // arn:aws:imagebuilder:REGION:OWNER:component/NAME/VERSION
    if (const auto parts = split(component.source, '/'); component.is_arn)
      return formats::read_component(parts[std::min<std::size_t>(1, parts.size() - 1)], number, content);
    BuildSteps steps;
    steps.add({.name = "the script " + component.source}, std::move(content));
    return steps;
  }
};

BuildSteps gather_components(const formats::ImageFile& file, const ComponentSources& sources,
                             std::vector<Finding>& findings) {
  BuildSteps all;
  int number = 0;
  for (const formats::ImageComponent& component : file.components) {
    if (auto steps = sources.steps_of(component, ++number)) {
      all.append(*std::move(steps));
    } else {
      const auto& [code, cause, fix] = steps.error();
      const bool is_left_out = code == "unsupported" || code == "not_rehearsed";
      findings.push_back({.code = is_left_out || code == "bad_component" ? code : "missing_script",
                          .severity = code == "not_rehearsed" ? Severity::note
                                      : is_left_out           ? Severity::warning
                                                              : Severity::error,
                          .message = fmt::format("{} cannot be run: {}", component.source, cause),
                          .fix = fix.empty() ? "check its address or its path, and that you may read it" : fix,
                          .place = component.place});
    }
  }
  for (const ScriptMap& map : sources.maps) {
    const auto uses_it = [&](const auto& component) { return map_for(component.source, sources.maps) == &map; };
    if (std::ranges::any_of(file.components, uses_it)) continue;
    findings.push_back({.code = "unused_map",
                        .severity = Severity::warning,
                        .message = fmt::format("no script in the file is found through --map {}", map.prefix),
                        .fix = "compare the prefix with the components' Values"});
  }
  return all;
}

// Of a recipe that the provider has resolved.
Result<> equip(deploy::ImageOrder& order) {
  order.record.version = neap_version();
  order.program = NEAP_TRY(read_file(NEAP_TRY(provider::find_neap(order.record.recipe.architecture))));
  return {};
}

Result<> add_shapes_to(Spec& spec, const provider::Location& location) {
  std::set<std::string> types;
  for (const Machine* machine : machines_in(spec)) types.insert(machine->instance_types.at(0));
  const auto cluster = NEAP_TRY(provider::open_cluster(location, ClusterName("image-check")));
  const auto shapes = NEAP_TRY(cluster.catalogue->shapes_of(types));
  for (Machine* machine : machines_in(spec)) machine->architecture = shapes.at(machine->instance_types[0]).architecture;
  for (Partition& partition : spec.scheduling.partitions) {
    for (Nodeset& nodeset : partition.nodesets) {
      nodeset.shape = shapes.at(nodeset.machine.instance_types[0]);
      nodeset.shape.gpus = std::max(nodeset.shape.gpus, nodeset.attached_gpus);
    }
  }
  return {};
}

// A group without an instance type is not checked.
void leave_out_unless(Spec& spec, const std::function<bool(const Machine&)>& counts) {
  const auto machines = machines_in(spec);
  if (std::ranges::none_of(machines,
                           [&](const Machine* each) { return !each->instance_types.empty() && counts(*each); }))
    return;
  for (Machine* machine : machines) {
    if (!counts(*machine)) machine->instance_types.clear();
  }
}

// The smallest with a GPU comes first, as only that can try the driver.
std::vector<Group> groups_to_boot(const Spec& spec) {
  std::vector<Group> groups = groups_of(spec);
  std::erase_if(groups, [](const Group& group) { return group.machine.instance_types.empty(); });
  std::ranges::sort(groups, {}, [](const Group& group) {
    return std::tuple(group.shape.gpus == 0, group.shape.vcpus, group.role, group.name);
  });
  return groups;
}

// It starts where the head does, which is known to reach the store. A network that the file makes is not there yet.
ImageRecipe recipe_for_check(const Spec& spec, const Group& group, const Arguments& arguments,
                             const std::string& image) {
  const AwsMachine& head = spec.head.aws;
  const GcpMachine& gcp = group.machine.gcp;
  const bool is_own_type = arguments.instance_type.empty();
  ImageRecipe recipe{.provider = spec.provider,
                     .parent = image,
                     .instance_type = is_own_type ? group.machine.instance_types[0] : arguments.instance_type,
                     .timeout = longest_check,
                     .aws = {.subnet = head.subnets.empty() ? "" : head.subnets[0],
                             .groups = head.own_groups,
                             .permissions_boundary = spec.aws.permissions_boundary,
                             .build_tags = spec.aws.tags},
                     .gcp = {.zone = gcp.zones.empty() ? "" : gcp.zones[0],
                             .accelerator_type = gcp.accelerator_type,
                             .accelerators = is_own_type ? gcp.accelerators : 0}};
  if (spec.gcp.networks.empty() && !gcp.interfaces.empty()) {
    recipe.gcp.subnetwork = gcp.interfaces[0].subnetwork;
    recipe.gcp.is_public = gcp.interfaces[0].is_public;
  }
  return recipe;
}

// By its name at neap, or as the provider knows it.
Result<std::string> image_to_check(provider::Images& images, const std::string& reference) {
  const provider::Location location = images.location();
  const auto name = to_image_name(reference);
  const auto built = name ? describe_image(images, *name) : Failure(name.error());
  if (built && built->state != deploy::ImageState::available)
    return fail("no_image", fmt::format("the image {} is {}", reference, name_of(built->state)), "see neap image list");
  if (location.provider != ProviderKind::local) return built ? built->id : reference;
  const auto root = NEAP_TRY(find_local_parent(location.home, ".", reference));
  if (!root) return Failure(no_local_image(reference));
  return root->native();
}

}  // namespace

Result<PreparedImage> prepare_image(const Arguments& arguments, const std::string& text) {
  auto [file, findings] = formats::read_image(arguments.file, text, arguments.provider);
  if (!file) return PreparedImage{.findings = std::move(findings)};
  const ImageName name =
      NEAP_TRY(to_image_name(arguments.name.empty() ? Path(arguments.file).stem().native() : arguments.name));
  ImageRecipe& recipe = file->recipe;
  if ((!arguments.region.empty() && recipe.provider != ProviderKind::aws) ||
      (!arguments.project.empty() && recipe.provider != ProviderKind::gcp)) {
    return fail("usage",
                fmt::format("the image is built on {}, where that flag means nothing", name_of(recipe.provider)),
                "leave --region and --project out, or add --provider");
  }
  const std::string region = std::exchange(recipe.aws.region, "");
  const std::string project = std::exchange(recipe.gcp.project, "");
  const auto location = NEAP_TRY(location_of(recipe.provider, arguments.region.empty() ? region : arguments.region,
                                             arguments.project.empty() ? project : arguments.project));
  auto images = NEAP_TRY(provider::open_images(location));
  const Path folder = Path(arguments.file).parent_path();
  if (recipe.provider == ProviderKind::local) NEAP_TRY(locate_local_parent(*file, location.home, folder, findings));
  BuildSteps components = gather_components(*file, {*images, folder, arguments.maps}, findings);
  for (Finding& finding : findings) {
    if (finding.code == "unsupported" && !arguments.allow_unsupported) finding.severity = Severity::error;
  }
  if (has_errors(findings)) return PreparedImage{.findings = std::move(findings)};
  BuildSteps steps = deploy::compose_steps(file->chores, std::move(components));
  recipe.steps = std::move(steps.steps);
  deploy::ImageOrder order{.record = {.name = name,
                                      .digest = short_digest(encode(ImageRecord{.recipe = recipe})),
                                      .recipe = NEAP_TRY(images->resolve(name, recipe))},
                           .file = text,
                           .scripts = std::move(steps.scripts)};
  NEAP_TRY(equip(order));
  return PreparedImage{.findings = std::move(findings), .images = std::move(images), .order = std::move(order)};
}

Result<PreparedImage> prepare_image_check(const Arguments& arguments) {
  ClusterFile file = NEAP_TRY(load_cluster_file(arguments));
  if (!file.order) return PreparedImage{.findings = std::move(file.findings)};
  Spec& spec = file.order->spec;
  const auto location = NEAP_TRY(location_of(spec.provider, spec.aws.region, spec.gcp.project));
  auto images = NEAP_TRY(provider::open_images(location));
  if (spec.provider != ProviderKind::local && !arguments.provider && arguments.region.empty() &&
      arguments.project.empty() && NEAP_TRY(provider::find_local_image(location.home, arguments.image))) {
    return fail("ambiguous_image",
                fmt::format("{} is an image on this machine, while {} is for {}", arguments.image, arguments.file,
                            name_of(spec.provider)),
                fmt::format("add --provider local, or --provider {} for an image there", name_of(spec.provider)));
  }
  const std::string image = NEAP_TRY(image_to_check(*images, arguments.image));
  NEAP_TRY(add_shapes_to(spec, location));
  leave_out_unless(spec, [&](const Machine& machine) {
    return machine.aws.image == image || machine.gcp.image == image || machine.local_image == image;
  });
  const ImageName name("check-" + random_hex(8));
  Result<ImageRecipe> recipe;
  for (const Group& group : groups_to_boot(spec)) {
    recipe = images->resolve(name, recipe_for_check(spec, group, arguments, image));
    if (recipe || recipe.error().code != "wrong_architecture") break;
  }
  const Architecture architecture = NEAP_TRY(recipe).architecture;
  leave_out_unless(spec, [&](const Machine& machine) { return machine.architecture == architecture; });
  deploy::ImageOrder order{.record = {.name = name, .recipe = *recipe, .cluster = encode(Desired{.spec = spec})}};
  NEAP_TRY(equip(order));
  return PreparedImage{.images = std::move(images), .order = std::move(order)};
}

}  // namespace neap::cli
