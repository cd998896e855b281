#pragma once

// The templates from which the Toolkit writes Slurm's files. neap writes its own, and takes over what they add.

#include "formats/reading.h"
#include "formats/toolkit/fields.h"

namespace neap::formats::toolkit {

// True if `path` is where the Toolkit keeps its template `name`.
bool is_shipped_template(std::string_view path, std::string_view name);

// From slurm_conf_tpl.
SlurmSettings template_settings(const Fields& controller, const Extras& extras);

}  // namespace neap::formats::toolkit
