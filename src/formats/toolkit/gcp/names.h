#pragma once

// Google's names and links.

#include "formats/toolkit/fields.h"

namespace neap::formats::toolkit {

// As near to `wanted` as Compute Engine allows.
std::string legal_name(std::string_view wanted, std::size_t longest = 63);
// From "projects/" on; all of it, if it has no such part.
std::string_view from_projects(std::string_view url);
// What follows `collection` in a link: the region, for "regions".
std::string part_of(std::string_view link, std::string_view collection);

// Text that becomes part of a link. Empty if it is absent or refused.
std::string read_id(const Fields& record, std::string_view key);
// The field is a name, a link or a URL, and `home` is where a name is: "projects/p/global/networks".
std::string read_link(const Fields& record, std::string_view key, const std::string& home);

std::string networks_in(std::string_view project);
std::string subnetworks_in(std::string_view project, std::string_view region);

}  // namespace neap::formats::toolkit
