#include "cli/builders.h"

#include "deploy/image_work.h"

namespace neap::cli {

Result<std::vector<provider::Remains>> idle_builders(const provider::Location& location) {
  const auto images = NEAP_TRY(provider::open_images(location));
  std::vector<provider::Remains> all;
  for (const ImageName& name : NEAP_TRY(images->names())) {
    const deploy::ImageSight sight = NEAP_TRY(deploy::look_at(*images, name));
    const deploy::ImageMove move = deploy::next_move(sight);
    if (move.act == deploy::ImageAct::wait || move.act == deploy::ImageAct::launch) continue;
    // An earlier attempt's parts may lie beside those of one that is under way.
    const auto& parts = move.act == deploy::ImageAct::remove ? move.parts : sight.parts;
    provider::Remains remains{name.text(), image_maker};
    for (const provider::ImagePart& part : parts) {
      if (part.role <= provider::PartRole::support && part.state != provider::PartState::ending)
        remains.found.push_back({.key = {part.kind, part.id}, .id = part.id});
    }
    if (!remains.found.empty()) all.push_back(std::move(remains));
  }
  return all;
}

}  // namespace neap::cli
