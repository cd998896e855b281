#include <string>
#include <vector>

#include "cli/cli.h"

int main(int argc, char** argv) { return neap::cli::run(std::vector<std::string>(argv, argv + argc)); }
