#pragma once

// What an image's file says, and what an Image Builder component's document says. Pure.

#include "base/finding.h"
#include "spec/image.h"

namespace neap::formats {

struct ImageComponent {
  bool is_arn = false;
  std::string source;  // that ARN, or a script's URL or path
  Place place;
};

struct ImageFile {
  ImageRecipe recipe;  // without its steps
  ImageChores chores;
  std::vector<ImageComponent> components;
  Place parent;
};

struct ImageReading {
  std::optional<ImageFile> file;  // absent if any finding is an error
  std::vector<Finding> findings;
};

// `provider` overrides the file's own choice.
ImageReading read_image(const std::string& path, std::string_view content, std::optional<ProviderKind> provider);

// The error "unsupported" names the first thing in it that neap cannot do. `number` tells a build's components apart.
Result<BuildSteps> read_component(std::string_view name, int number, std::string_view document);

}  // namespace neap::formats
