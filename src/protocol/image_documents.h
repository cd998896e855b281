#pragma once

// What an image's operator and its builder tell each other, through a store of the image's own.

#include <set>

#include "protocol/store_documents.h"
#include "spec/image.h"

namespace neap {

namespace store_key {
inline constexpr auto image_record = "image.json";
inline constexpr auto image_file = "image.yaml";  // as the user wrote it
inline constexpr auto builder_report = "reports/builder.json";
inline constexpr auto builder_log = "reports/builder.log";
}  // namespace store_key

// Only operators write it.
struct ImageRecord {
  ImageName name;
  std::string token;  // of this attempt; all that it makes carries it
  Time started;
  std::string digest;  // of the recipe as the image's file gave it
  ImageRecipe recipe;
  std::string version;  // of the neap that started it
  std::string program;  // SHA-256 of the binary that the builder runs
  // If set, an encoded Desired: the parent is only checked against that cluster, and no image is made.
  std::string cluster;
  std::optional<Time> launched;
  std::optional<Time> ended;
  std::optional<Error> failure;
  bool deleting = false;

  bool is_check() const { return !cluster.empty(); }
  std::string description() const;
  bool operator==(const ImageRecord&) const = default;
};

struct BuilderReport {
  std::string token;
  std::string step;
  bool done = false;
  std::vector<Error> errors;
  std::vector<Error> warnings;
  // What the image was found to have.
  std::string kernel;
  std::set<std::string> modules;
  std::string slurm;
  bool operator==(const BuilderReport&) const = default;
};

struct KernelFacts {
  std::string release;
  std::set<std::string> modules;  // of those that neap guards
  bool operator==(const KernelFacts&) const = default;
};

// An image's kernels after one step.
struct KernelSurvey {
  std::string after;  // the step's name; empty for the parent
  KernelFacts running;
  KernelFacts next;  // the one that the image will boot
  std::vector<std::string> installed;
  bool operator==(const KernelSurvey&) const = default;
};

// What a builder keeps on its own disk, across reboots.
struct BuilderState {
  Time began;
  int boots = 0;
  int awaited_boot = 0;
  int step = 0;
  bool is_in_step = false;
  std::vector<KernelSurvey> surveys;
  std::map<std::string, std::string> outputs;  // by BuildStep::output
  BuilderReport report;
  int last_boot = 0;  // that in which the build ended
};

}  // namespace neap
