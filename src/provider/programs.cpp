#include "provider/programs.h"

#include <elf.h>
#include <fcntl.h>

#include <cstring>

#include "base/process.h"

namespace neap::provider {

std::set<Architecture> architectures_in(const Spec& spec) {
  std::set<Architecture> all{spec.head.architecture};
  for (const auto& pool : spec.login_pools) all.insert(pool.machine.architecture);
  for (const auto& partition : spec.scheduling.partitions) {
    for (const auto& nodeset : partition.nodesets) all.insert(nodeset.machine.architecture);
  }
  return all;
}

std::set<Architecture> architectures_in(const Desired& desired) {
  auto all = architectures_in(desired.spec);
  if (desired.other) all.merge(architectures_in(*desired.other));
  return all;
}

std::optional<Architecture> architecture_of_program(std::string_view bytes) {
  Elf64_Ehdr header{};
  if (bytes.size() < sizeof header || !bytes.starts_with(ELFMAG)) return std::nullopt;
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.e_machine == EM_X86_64) return Architecture::x86_64;
  return header.e_machine == EM_AARCH64 ? std::optional(Architecture::arm64) : std::nullopt;
}

Result<Path> find_neap(Architecture architecture) {
  if (architecture == own_architecture) return Path(own_program);
  std::error_code unknown;
  const Path folder = read_symlink(Path(own_program), unknown).parent_path();
  const std::string name = fmt::format("neap-{}", name_of(architecture));
  const std::array places{folder / name, folder.parent_path() / "libexec/neap" / name};
  const std::string fix = architecture == Architecture::arm64
                              ? "build it with make arm64; make install puts both binaries in place"
                              : fmt::format("copy the {} build of this same release there", name_of(architecture));
  for (const Path& place : places) {
    if (!exists(place, unknown)) continue;
    const Fd file = NEAP_TRY(open_file(place, O_RDONLY));
    if (architecture_of_program(read_tail(file, 0, sizeof(Elf64_Ehdr), sizeof(Elf64_Ehdr))) == architecture)
      return place;
    return fail("no_program", fmt::format("{} is not a program for {}", place, name_of(architecture)), fix);
  }
  return fail("no_program",
              fmt::format("the cluster has {} nodes, and neap's binary for them is neither at {}",
                          name_of(architecture), fmt::join(places, " nor at ")),
              fix);
}

}  // namespace neap::provider
