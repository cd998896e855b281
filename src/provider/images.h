#pragma once

// Machine images, and the builders that make them.

#include "protocol/image_documents.h"
#include "provider/provider.h"

namespace neap::provider {

// In the order of deletion.
enum class PartRole {
  builder,
  support,  // what only the builder needs, such as its identity
  image,
  backing,  // the image's data, where that is a resource of its own
  store,
};

enum class PartState {
  busy,   // a builder runs; an image is being made
  still,  // a builder has powered off; an image can be booted
  ending,
  broken,
};

// Something that carries the marks of an image.
struct ImagePart {
  PartRole role = PartRole::support;
  std::string kind;  // in the provider's words
  std::string id;
  std::string token;  // of the attempt that made it; none for the store
  PartState state = PartState::still;
  std::string name;   // of an image, at the provider
  std::string fault;  // why it is broken
  bool operator==(const ImagePart&) const = default;
};

struct OfficialImage {
  std::string id;
  std::string os;
  std::string name;
  std::string version;
  Architecture architecture = Architecture::x86_64;
};

// The images of one region, one project or one NEAP_HOME. Every change is safe to repeat.
class Images {
 public:
  virtual ~Images() = default;

  // With its region or project.
  virtual Location location() const = 0;
  // Before a listing can be expected to show a builder that was just launched.
  virtual Duration lag() const = 0;

  // Every name that has anything there.
  virtual Result<std::vector<ImageName>> names() = 0;
  // By marks alone. All of them or an error.
  virtual Result<std::vector<ImagePart>> find(const ImageName& name) = 0;
  virtual std::unique_ptr<ObjectStore> store(const ImageName& name) = 0;
  // What would miss the image, in words.
  virtual Result<std::vector<std::string>> users_of(const ImagePart& image) = 0;
  virtual Result<std::string> console_output(const ImagePart& builder) = 0;
  // ParallelCluster's own, the newest for each system and architecture.
  virtual Result<std::vector<OfficialImage>> official() { return std::vector<OfficialImage>{}; }

  // Pins the parent, and refuses what cannot work before anything is made.
  virtual Result<ImageRecipe> resolve(const ImageName& name, ImageRecipe recipe) = 0;
  // The content at a URL, or the document of an Image Builder component, with the operator's rights.
  virtual Result<std::string> fetch(const std::string& source) = 0;

  virtual Result<> make_store(const ImageRecord& record) = 0;
  // With all that supports the builder. It powers off by itself.
  virtual Result<> launch(const ImageRecord& record) = 0;
  // Begins to make the image, of a builder that is still.
  virtual Result<> capture(const ImageRecord& record, const ImagePart& builder) = 0;
  // The last touch to an image that is still, such as sharing it.
  virtual Result<> publish(const ImageRecord& /*record*/, const ImagePart& /*image*/) { return {}; }
  // A builder may still be ending afterwards.
  virtual Result<> remove(const ImageName& name, const ImagePart& part) = 0;
};

// What a builder cannot do in the same way everywhere.
class BuilderMachine {
 public:
  virtual ~BuilderMachine() = default;

  virtual ObjectStore& store() = 0;
  // It may return before the machine goes down.
  virtual Result<> reboot() = 0;
  // Takes neap and this instance's identity off the disk, so that the next boot is a first one.
  virtual Result<> generalise() = 0;
};

inline BootData boot_data_of(const ImageRecord& record) {
  return {.provider = record.recipe.provider,
          .program = record.program,
          .architecture = record.recipe.architecture,
          .image = record.name.text(),
          .image_timeout = record.recipe.timeout};
}

// What a builder's disk gets beyond its parent's size, as in ParallelCluster.
inline constexpr int room_to_build_gib = 27;
// After its timeout, a builder has this long to say why it failed.
inline constexpr Duration last_words = 2min;

// These three are part of the factory in provider.cpp.
Result<std::unique_ptr<Images>> open_images(const Location& location);
Result<std::unique_ptr<BuilderMachine>> open_builder_machine(const BootData& boot);
// What a local cluster boots for the id, name or family of an image that was built there. None if there is none.
Result<std::optional<Path>> find_local_image(const Path& home, const std::string& reference);

}  // namespace neap::provider
