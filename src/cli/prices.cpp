#include "cli/prices.h"

namespace neap::cli {

Prices load_prices(const Spec& /*spec*/, const Prices& given, std::vector<Finding>& /*findings*/) { return given; }

}  // namespace neap::cli
