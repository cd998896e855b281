#pragma once

// One screen of `status --watch`.

#include "cli/outcome.h"

namespace neap::cli::watch {

struct Scene {
  ClusterView cluster;
  Spec spec;
  Result<std::vector<slurm::Job>> jobs;
  std::optional<Error> staleness;  // why the latest look failed; the rest is then from the one before
  Time seen;
};

struct Canvas {
  std::size_t columns = 80;
  std::size_t rows = 24;
  bool has_colour = false;
  bool operator==(const Canvas&) const = default;
};

// Lines of ASCII that fit the canvas. Colour repeats what they say, and adds nothing.
std::vector<std::string> draw(const Scene& scene, Canvas canvas);

}  // namespace neap::cli::watch
