#include "provider/gce_shapes.h"

#include <algorithm>

#include "base/text.h"

namespace neap::provider {
namespace {

constexpr std::int64_t most_vcpus = 2000;
constexpr std::int64_t most_memory_mib = std::int64_t{32} << 20;

// GiB for each vCPU of its standard, highmem and highcpu types.
struct Family {
  std::string_view names;
  double standard = 4;
  double highmem = 8;
  double highcpu = 2;
  int threads_per_core = 2;
};

constexpr Family families[] = {
    {"n1", 3.75, 6.5, 0.9},    {"e2 n2 n2d", 4, 8, 1},       {"c2 c2d c3 c3d n4 n4d z3 g2"},
    {"c4 g4", 3.75, 7.75, 2},  {"c4d", 3.875, 7.875, 1.875}, {"c4a h3 n4a t2a t2d", 4, 8, 2, 1},
    {"h4d", 3.75, 7.75, 2, 1},
};

// Types that are sized by their GPUs: a2-highgpu-2g has two.
struct Accelerated {
  std::string_view prefix;
  std::string_view gpu_model;
  int vcpus_each = 0;
  int gib_each = 0;
  int threads_per_core = 2;
};

constexpr Accelerated accelerated[] = {
    {"a2-highgpu-", "a100", 12, 85},         {"a2-megagpu-", "a100", 6, 85},
    {"a2-ultragpu-", "a100-80gb", 12, 170},  {"a3-edgegpu-", "h100-80gb", 26, 234},
    {"a3-highgpu-", "h100-80gb", 26, 234},   {"a3-megagpu-", "h100-mega-80gb", 26, 234},
    {"a3-ultragpu-", "h200-141gb", 28, 369}, {"a4-highgpu-", "b200", 28, 496},
    {"a4x-highgpu-", "gb200", 35, 221, 1},   {"a4x-maxgpu-", "gb300", 36, 240, 1},
};

struct Irregular {
  std::string_view name;
  int vcpus = 0;
  int memory_mib = 0;
};

constexpr Irregular irregular[] = {
    {"e2-micro", 2, 1024},
    {"e2-small", 2, 2048},
    {"e2-medium", 2, 4096},
    {"f1-micro", 1, 614},
    {"g1-small", 1, 1740},
    {"m1-megamem-96", 96, 1'468'006},
    {"m1-ultramem-40", 40, 961 << 10},
    {"m1-ultramem-80", 80, 1922 << 10},
    {"m1-ultramem-160", 160, 3844 << 10},
    {"m2-megamem-416", 416, 5888 << 10},
    {"m2-ultramem-208", 208, 5888 << 10},
    {"m2-ultramem-416", 416, 11776 << 10},
    {"m3-megamem-64", 64, 976 << 10},
    {"m3-megamem-128", 128, 1952 << 10},
    {"m3-ultramem-32", 32, 976 << 10},
    {"m3-ultramem-64", 64, 1952 << 10},
    {"m3-ultramem-128", 128, 3904 << 10},
    {"n2-highmem-128", 128, 864 << 10},
};

std::optional<int> number_up_to(std::string_view text, std::int64_t most) {
  const auto number = parse_integer(text);
  return number && *number >= 1 && *number <= most ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

std::optional<KnownShape> by_gpus(std::string_view type, std::string_view size) {
  const auto gpus = number_up_to(size.substr(0, size.size() - 1), 16);
  if (!gpus) return std::nullopt;
  const auto* const kind =
      std::ranges::find_if(accelerated, [&](const auto& each) { return type.starts_with(each.prefix); });
  if (kind == std::end(accelerated)) return KnownShape{{24 * *gpus, 2, (192 << 10) * *gpus}, true};
  return KnownShape{{kind->vcpus_each * *gpus, kind->threads_per_core, (kind->gib_each << 10) * *gpus, *gpus,
                     std::string(kind->gpu_model)}};
}

void add_built_in_gpus(std::string_view family, Shape& shape) {
  if (family == "g2") {
    shape.gpus = shape.vcpus % 24 == 0 ? shape.vcpus / 12 : 1;
    shape.gpu_model = "l4";
  } else if (family == "g4") {
    shape.gpus = std::max(shape.vcpus / 48, 1);
    shape.gpu_model = "rtx-pro-6000";
  }
}

}  // namespace

std::optional<KnownShape> gce_shape(std::string_view machine_type) {
  if (const auto* const found = std::ranges::find(irregular, machine_type, &Irregular::name);
      found != std::end(irregular))
    return KnownShape{{found->vcpus, std::min(found->vcpus, 2), found->memory_mib}};
  // A family, a class, a size, and then a custom type's memory or a variant such as lssd.
  auto parts = split(machine_type, '-');
  if (parts[0] == "custom") parts.insert(parts.begin(), "n1");
  if (parts.size() < 3 || machine_type != lower_case(machine_type)) return std::nullopt;
  if (parts[1].ends_with("gpu") && parts[2].ends_with('g')) return by_gpus(machine_type, parts[2]);
  const auto vcpus = number_up_to(parts[2], most_vcpus);
  const auto* const known = std::ranges::find_if(
      families, [&](const Family& each) { return std::ranges::count(words_of(each.names), parts[0]) > 0; });
  const Family family = known == std::end(families) ? Family{} : *known;
  if (!vcpus) return std::nullopt;

  const bool has_usual_class = std::ranges::count(words_of("standard highmem highcpu custom"), parts[1]) > 0;
  if (!has_usual_class && known != std::end(families)) return std::nullopt;
  const double gib = parts[1] == "highcpu"       ? family.highcpu
                     : parts[1].ends_with("mem") ? family.highmem
                                                 : family.standard;
  Shape shape{*vcpus, std::min(*vcpus, family.threads_per_core), static_cast<int>(gib * 1024 * *vcpus)};
  if (parts[1] == "custom") {
    const auto memory = parts.size() > 3 ? number_up_to(parts[3], most_memory_mib) : std::nullopt;
    if (!memory) return std::nullopt;
    shape.memory_mib = *memory;
  }
  add_built_in_gpus(parts[0], shape);
  return KnownShape{shape, known == std::end(families)};
}

}  // namespace neap::provider
