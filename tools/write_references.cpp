// Writes the documents that are made from the key tables. Run it from the repository's root.

#include "base/files.h"
#include "formats/reference.h"

int main() {
  for (const auto& [path, content] : neap::formats::reference_documents()) {
    if (const auto written = neap::write_atomically(path, content); !written) {
      fmt::print(stderr, "{}\n", written.error().cause);
      return 1;
    }
  }
}
