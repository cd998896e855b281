#include <gmock/gmock.h>

#include "base/process.h"
#include "base/testing.h"
#include "formats/image_file.h"

namespace neap::formats {
namespace {

Result<BuildSteps> component_with(std::string_view steps, std::string_view constants = "[]") {
  return read_component("lab", 1,
                        fmt::format("constants: {}\nphases: [{{name: build, steps: [{}]}}]", constants, steps));
}

TEST(Component, ItsActionsOnFilesDoWhatTheySay) {
  const ScratchDirectory folder;
  const auto read = component_with(R"(
      {name: A, action: CreateFolder, inputs: [{path: 'a b'}, {path: empty}, {path: full/inner}]},
      {name: B, action: CreateFile, inputs: [{path: 'a b/f', content: '{{ Word }} $x {{ other }}'}, {path: x.tmp}]},
      {name: C, action: AppendFile, inputs: [{path: '{{ build.B.inputs[0].path }}', content: '!'}]},
      {name: D, action: SetFilePermissions, inputs: [{path: 'a b/f', permissions: 640}]},
      {name: E, action: CreateSymlink, inputs: [{path: link, target: 'a b/f'}]},
      {name: F, action: DeleteFile, inputs: [{path: '*.tmp'}]},
      {name: G, action: DeleteFolder, inputs: [{path: empty}, {path: full, force: true}]},
      {name: H, action: ExecuteBash, inputs: {commands: [ls, cat link, stat -Lc %a link]}})",
                                   R"([{Word: {value: "it's"}}])");
  ASSERT_OK(read);
  std::string printed;
  for (const BuildStep& step : read->steps) {
    const auto output =
        output_of({.argv = {"bash", "-c", read->scripts.at(step.digest)}, .directory = folder.path()}, 1min);
    ASSERT_OK(output);
    printed += *output;
  }
  EXPECT_THAT(printed, testing::StartsWith("a b\nlink\nit's $x {{ other }}!640"));
}

TEST(Component, WhatNeapCannotDoIsNamed) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"{name: A, action: InstallMSI}", "its step A has the action InstallMSI"},
      {"{name: A, action: ExecuteBash, loop: {}}", "its step A has loop"},
      {"{name: A, action: CreateFile, inputs: [{path: a, encoding: utf-16}]}", "its step A has encoding"},
      {"{name: A, action: CreateFile, inputs: [{content: a}]}", "its step A has no path"},
      {"{name: A, action: ExecuteBinary, inputs: {path: '{{ build.A.outputs.size }}'}}", "build.A.outputs.size"},
      {"{name: A, action: ExecuteBinary, inputs: {path: '{{ build.A.inputs.path }}'}}", "never end"}};
  for (const auto& [step, cause] : cases) {
    const auto read = component_with(step);
    ASSERT_FALSE(read) << step;
    EXPECT_THAT(read.error().cause, testing::HasSubstr(cause));
  }
}

}  // namespace
}  // namespace neap::formats
