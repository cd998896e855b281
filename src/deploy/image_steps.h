#pragma once

#include "spec/image.h"

namespace neap::deploy {

// Pure. All of a build's steps: neap's own, the user's `components`, and the reboots.
BuildSteps compose_steps(const ImageChores& chores, BuildSteps components);

}  // namespace neap::deploy
