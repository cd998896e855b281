#pragma once

#include "base/finding.h"
#include "spec/prices.h"

namespace neap::formats {

struct PriceFile {
  Prices prices;
  std::vector<Finding> findings;  // in the order of the file
};

// YAML or JSON with the tables OnDemand, Spot and Storage. `path` only labels the findings.
PriceFile read_price_file(const std::string& path, std::string_view content);

}  // namespace neap::formats
