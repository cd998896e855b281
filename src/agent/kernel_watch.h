#pragma once

// Follows an image's kernel through a build, so that a lost module can be laid at one step's door.

#include <span>

#include "protocol/image_documents.h"

namespace neap::agent {

// `has_just_booted`: the running kernel is the one that the image's boot loader chose, and nothing has changed since.
KernelSurvey survey_kernels(std::string after, bool has_just_booted);

// Pure. Whether one release sorts before another, as boot loaders have it: 5.9 before 5.15.
bool is_older_release(std::string_view a, std::string_view b);

// Pure. One error for each module that the image has had, and lacks in the end. The parent's survey is first.
std::vector<Error> lost_modules(std::span<const KernelSurvey> surveys);

}  // namespace neap::agent
