#include "provider/ec2_shapes.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace neap::provider {
namespace {

// How a family's GPUs are shared out among its sizes.
enum class Split {
  in_proportion,
  one_or_four,  // four at 12xlarge and 24xlarge, one at every other size but the largest
};

// As in ParallelCluster, only whole NVIDIA GPUs count: not Radeon, Gaudi, Trainium, or the fractions of g6f.
struct Gpus {
  std::string_view model;
  int most = 0;
  Split split = Split::in_proportion;
};

struct Family {
  std::string_view names;
  int threads_per_core = 2;
  int most_vcpus = 0;       // which is what "metal" has
  double gib_per_vcpu = 0;  // 0: the usual for its first letter
  Gpus gpus;
};

constexpr Family families[] = {
    // Intel, and AMD before the seventh generation: a vCPU is a thread.
    {"t3 t3a", 2, 8},
    {"m5zn z1d", 2, 48},
    {"d3en h1 m4", 2, 64, 4},
    {"c5 c5a c5ad c5d m5 m5a m5ad m5d m5dn m5n r5 r5a r5ad r5b r5d r5dn r5n d3 i3en", 2, 96},
    {"c6i c6id c6in m6i m6id m6idn m6in r6i r6id r6idn r6in r7iz i4i x2idn", 2, 128},
    {"c6a m6a r6a c7i m7i r7i i7i i7ie", 2, 192},
    {"c7i-flex m7i-flex c8i-flex m8i-flex r8i-flex", 2, 64},
    {"c8i c8id m8i m8id r8i r8id x8i", 2, 384},
    {"c3 c4", 2, 36, 1.875},
    {"c5n", 2, 72, 2.625},
    {"m3", 2, 8, 3.75},
    {"d2 i2 i3 r3 r4", 2, 64, 7.625},
    {"x1", 2, 128, 15.25},
    {"x1e", 2, 128, 30.5},
    {"x2iedn", 2, 128, 32},
    {"x2iezn", 2, 48, 32},
    // Graviton, later AMD, and t2: a vCPU is a core.
    {"t2 t4g", 1, 8},
    {"a1", 1, 16, 2},
    {"c6g c6gd c6gn m6g m6gd r6g r6gd c7g c7gd c7gn m7g m7gd r7g r7gd i4g x2gd", 1, 64},
    {"c8g c8gb c8gd c8gn m8g m8gb m8gd m8gn r8g r8gb r8gd r8gn i8g i8ge x8g", 1, 192},
    {"c7a m7a r7a c8a m8a r8a", 1, 192},
    {"m8azn", 1, 96},
    {"im4gn", 1, 64, 4},
    {"is4gen", 1, 32, 6},
    {"x8aedz", 1, 96, 32},
    // GPUs.
    {"g4dn", 2, 96, 4, {"t4", 8, Split::one_or_four}},
    {"g5", 2, 192, 4, {"a10g", 8, Split::one_or_four}},
    {"g5g", 1, 64, 2, {"t4g", 2}},
    {"g6", 2, 192, 4, {"l4", 8, Split::one_or_four}},
    {"g6e", 2, 192, 8, {"l40s", 8, Split::one_or_four}},
    {"gr6", 2, 32, 8, {"l4", 1}},
    {"g7e", 2, 192, 8, {"rtxproserver6000", 8}},
    {"p3", 2, 64, 7.625, {"v100", 8}},
    {"p3dn", 2, 96, 8, {"v100", 8}},
    {"p4d p4de", 2, 96, 12, {"a100", 8}},
    {"p5", 2, 192, 32.0 / 3, {"h100", 8}},
    {"p5e p5en", 2, 192, 32.0 / 3, {"h200", 8}},
    {"p6-b200", 2, 192, 32.0 / 3, {"b200", 8}},
    {"p6-b300", 2, 192, 64.0 / 3, {"b300", 8}},
    // Other accelerators.
    {"inf1 vt1", 2, 96, 2},
    {"g4ad g6f inf2 trn1 trn1n", 2, 192, 4},
    {"dl1 dl2q gr6f", 2, 96, 8},
    {"f1", 2, 64, 15.25},
    {"f2 trn2", 2, 192, 32.0 / 3},
};

// A type whose vCPUs or memory its family and size do not give.
struct Exception {
  std::string_view types;
  int vcpus = 0;
  double gib = 0;
  int threads_per_core = 0;  // 0: as its family
};

constexpr Exception exceptions[] = {
    {"t2.nano", 1, 0.5},
    {"t2.micro", 1, 1},
    {"t2.small", 1, 2},
    {"t3.nano t3a.nano t4g.nano", 2, 0.5},
    {"t3.micro t3a.micro t4g.micro", 2, 1},
    {"t3.small t3a.small t4g.small", 2, 2},
    {"t2.medium t3.medium t3a.medium t4g.medium", 2, 4},
    {"c4.8xlarge", 36, 60},
    {"c5n.9xlarge", 36, 96},
    {"c5n.18xlarge c5n.metal", 72, 192},
    {"d2.8xlarge", 36, 244},
    {"i3.metal", 72, 512},
    {"m3.medium", 1, 3.75, 1},
    {"r3.large", 2, 15},
    {"g7e.12xlarge", 48, 512},
    {"g7e.24xlarge", 96, 1024},
    {"g7e.48xlarge", 192, 2048},
    {"p5.4xlarge", 16, 256},
    // Every size of an hpc family is a whole host, with some cores turned off.
    {"hpc6a.48xlarge", 96, 384, 1},
    {"hpc6id.32xlarge", 64, 1024, 1},
    {"hpc7a.12xlarge", 24, 768, 1},
    {"hpc7a.24xlarge", 48, 768, 1},
    {"hpc7a.48xlarge", 96, 768, 1},
    {"hpc7a.96xlarge hpc8a.96xlarge", 192, 768, 1},
    {"hpc7g.4xlarge", 16, 128, 1},
    {"hpc7g.8xlarge", 32, 128, 1},
    {"hpc7g.16xlarge", 64, 128, 1},
    {"u-3tb1.56xlarge", 224, 3072, 2},
    {"u-6tb1.56xlarge", 224, 6144, 1},
    {"u-6tb1.112xlarge u7i-6tb.112xlarge", 448, 6144, 2},
    {"u7i-8tb.112xlarge", 448, 8192, 2},
    {"u7i-12tb.224xlarge", 896, 12288, 2},
    {"u7in-16tb.224xlarge", 896, 16384, 2},
    {"u7in-24tb.224xlarge", 896, 24576, 2},
    {"u7in-32tb.224xlarge", 896, 32768, 2},
};

template <class Row, std::size_t Count>
const Row* row_naming(std::string_view name, const Row (&rows)[Count], std::string_view Row::* names) {
  const Row* found =
      std::ranges::find_if(rows, [&](const Row& row) { return std::ranges::count(words_of(row.*names), name) > 0; });
  return found == std::end(rows) ? nullptr : found;
}

bool is_family_name(std::string_view name) {
  return name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == name.npos &&
         name.find_first_of("0123456789") != name.npos && name.front() >= 'a';
}

// From letters such as those of "c7gn": class, generation, processor.
Family guess_family(std::string_view name) {
  const std::string_view rest = name.substr(name.find_first_of("0123456789"));
  const bool graviton = rest.substr(1).starts_with('g');
  const bool late_amd = rest.substr(1).starts_with('a') && rest.front() >= '7';
  return {.threads_per_core = graviton || late_amd || name.starts_with("hpc") ? 1 : 2, .most_vcpus = 192};
}

double usual_gib_per_vcpu(char first_letter) {
  if (first_letter == 'c') return 2;
  if (first_letter == 'x') return 16;
  return std::string_view("diprz").contains(first_letter) ? 8 : 4;
}

// The 12 of "12xlarge" or "metal-12xl".
std::optional<int> number_between(std::string_view prefix, std::string_view size, std::string_view suffix) {
  if (!size.starts_with(prefix) || !size.ends_with(suffix)) return std::nullopt;
  const auto digits = size.substr(prefix.size(), size.size() - prefix.size() - suffix.size());
  const auto number = parse_integer(digits);
  if (!number || *number < 2 || *number > 999 || digits.front() == '0') return std::nullopt;
  return static_cast<int>(*number);
}

std::optional<int> vcpus_of(std::string_view size, const Family& family) {
  if (size == "nano" || size == "micro" || size == "small" || size == "medium") return 1;
  if (size == "large") return 2;
  if (size == "xlarge") return 4;
  if (size == "metal") return family.most_vcpus;
  auto xlarges = number_between("", size, "xlarge");
  if (!xlarges) xlarges = number_between("metal-", size, "xl");
  return xlarges ? std::optional(4 * *xlarges) : std::nullopt;
}

int gpu_count(const Family& family, int vcpus) {
  if (family.gpus.most == 0 || vcpus >= family.most_vcpus) return family.gpus.most;
  switch (family.gpus.split) {
    case Split::in_proportion: return std::max(1, family.gpus.most * vcpus / family.most_vcpus);
    case Split::one_or_four: return vcpus % 48 == 0 ? 4 : 1;
  }
  std::unreachable();
}

int to_mib(double gib) { return static_cast<int>(std::lround(gib * 1024)); }

}  // namespace

std::optional<KnownShape> ec2_shape(std::string_view instance_type) {
  const auto parts = split(instance_type, '.');
  if (parts.size() != 2 || !is_family_name(parts[0])) return std::nullopt;
  const std::string_view name = parts[0];
  const Family* listed = row_naming(name, families, &Family::names);
  const Family family = listed ? *listed : guess_family(name);
  const auto vcpus = vcpus_of(parts[1], family);
  if (!vcpus) return std::nullopt;

  Shape shape{.vcpus = *vcpus,
              .threads_per_core = family.threads_per_core,
              .gpus = gpu_count(family, *vcpus),
              .gpu_model = std::string(family.gpus.model)};
  if (const Exception* exception = row_naming(instance_type, exceptions, &Exception::types)) {
    shape.vcpus = exception->vcpus;
    shape.memory_mib = to_mib(exception->gib);
    if (exception->threads_per_core > 0) shape.threads_per_core = exception->threads_per_core;
    return KnownShape{.shape = shape};
  }
  // On x86, an hpc size counts the threads that are turned off.
  if (name.starts_with("hpc") && !name.contains('g')) shape.vcpus = std::max(1, shape.vcpus / 2);
  shape.memory_mib =
      to_mib(shape.vcpus * (family.gib_per_vcpu > 0 ? family.gib_per_vcpu : usual_gib_per_vcpu(name[0])));
  const bool within_family = listed && shape.vcpus >= family.threads_per_core && shape.vcpus <= family.most_vcpus;
  shape.threads_per_core = std::min(shape.threads_per_core, shape.vcpus);
  return KnownShape{.shape = shape, .estimated = !within_family};
}

}  // namespace neap::provider
