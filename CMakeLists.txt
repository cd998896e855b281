cmake_minimum_required(VERSION 3.25)
project(neap VERSION 0.1.0 LANGUAGES CXX)

option(NEAP_SANITIZE "Build the unit tests, under ASan and UBSan, instead of the static binary" OFF)
option(NEAP_JOIN "Compile files in batches: a whole build is faster, and one after an edit slower" OFF)
set(NEAP_OPTIMISE -O2 CACHE STRING "-O0 builds the static binary twice as fast")

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
      CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>
                      "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endif()

# Designated initialisers leave members out on purpose. g++ 12 reports -Wrestrict falsely inside std::string.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Werror
                    -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# So that both binaries read a byte above 127 alike.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  add_compile_options(-fsigned-char)
endif()
# base/format_library.cpp knows the internals of fmt 9 alone.
find_path(FMT_HEADERS fmt/core.h REQUIRED)
file(STRINGS ${FMT_HEADERS}/fmt/core.h is_fmt_9 REGEX "^#define FMT_VERSION 9....$")
if(NOT is_fmt_9)
  add_compile_definitions(FMT_HEADER_ONLY)
endif()
include_directories(src)

if(NEAP_SANITIZE)
  add_compile_options(-O0 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined -fuse-ld=$<IF:$<CXX_COMPILER_ID:Clang>,lld,gold>)
  enable_testing()
else()
  add_compile_options(${NEAP_OPTIMISE} -ffunction-sections -fdata-sections -fstack-protector-strong)
endif()

set(COMMON_HEADERS <algorithm> <chrono> <expected> <filesystem> <functional> <map> <memory> <optional> <set> <span>
    <string> <variant> <vector> <fmt/format.h>)
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(common_headers OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
target_precompile_headers(common_headers PRIVATE ${COMMON_HEADERS})
add_library(test_headers OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cpp)
target_precompile_headers(test_headers PRIVATE ${COMMON_HEADERS} <gmock/gmock.h> <gtest/gtest.h>)

function(join target)
  if(NOT NEAP_JOIN)
    return()
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  execute_process(COMMAND python3 ${PROJECT_SOURCE_DIR}/tools/batches.py ${ARGN} OUTPUT_VARIABLE batches
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  foreach(source batch IN ZIP_LISTS ARGN batches)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP batch${batch})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # It takes a joined file for a header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

# One library for each folder of src/, and one test program from the *_test.cpp files in it.
function(layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  set(tests ${sources})
  list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
  list(FILTER tests INCLUDE REGEX "_test\\.cpp$")
  add_library(${name} STATIC ${sources} ${PROJECT_BINARY_DIR}/empty.cpp)
  target_link_libraries(${name} PUBLIC ${ARGN})
  target_precompile_headers(${name} REUSE_FROM common_headers)
  join(${name} ${sources})
  if(tests)
    add_executable(${name}_test ${tests})
    set_target_properties(${name}_test PROPERTIES EXCLUDE_FROM_ALL $<NOT:$<BOOL:${NEAP_SANITIZE}>>)
    target_link_libraries(${name}_test PRIVATE ${name} gmock gtest gtest_main)
    target_precompile_headers(${name}_test REUSE_FROM test_headers)
    join(${name}_test ${tests})
    add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endfunction()

layer(base crypto)
layer(net base ssl crypto)
layer(spec base)
layer(protocol spec)
layer(formats spec net yaml)
target_link_libraries(formats_test PRIVATE protocol)
layer(slurm protocol)
layer(sandbox base seccomp)
layer(provider slurm sandbox net expat)
layer(fleet protocol slurm provider)
layer(deploy provider)
layer(sim fleet)
layer(replay fleet)
layer(controller fleet net)
layer(agent provider slurm net)
layer(cli formats deploy replay controller agent z)
# check --online asks about the very policy that the manual gives.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS docs/aws-operator-policy.json)
file(READ docs/aws-operator-policy.json OPERATOR_POLICY)
file(CONFIGURE OUTPUT operator_policy.cpp @ONLY CONTENT [[
namespace neap::provider::aws { extern const char* const operator_policy = R"json(@OPERATOR_POLICY@)json"; }
]])
target_sources(provider PRIVATE ${PROJECT_BINARY_DIR}/operator_policy.cpp)
set_source_files_properties(src/cli/arguments.cpp PROPERTIES
                            COMPILE_DEFINITIONS NEAP_VERSION="${PROJECT_VERSION}" SKIP_PRECOMPILE_HEADERS ON)

if(NOT NEAP_SANITIZE)
  add_executable(neap src/main.cpp)
  # The linker keeps the first copy of each template. With the agent's layers first, what an agent runs lies close
  # together, and fewer pages are resident on every node.
  foreach(name agent base protocol spec slurm net)
    target_link_libraries(neap PRIVATE $<TARGET_OBJECTS:${name}>)
  endforeach()
  target_link_libraries(neap PRIVATE cli)
  target_link_options(neap PRIVATE -static -s -Wl,--gc-sections)
endif()

# What the end-to-end tests need besides neap. None of it is linked into the product.
function(rig name library)
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${name} PRIVATE ${library})
  target_precompile_headers(${name} REUSE_FROM common_headers)
endfunction()
file(GLOB machine_sources CONFIGURE_DEPENDS tests/fakecloud/machines/host/*.cpp)
rig(fakecloud-machines sandbox ${machine_sources})
rig(sign-probe provider tests/probes/sign.cpp)
rig(contract-probe "provider;gmock;gtest;gtest_main" tests/probes/contract.cpp)
rig(write-references formats tools/write_references.cpp)
rig(simulate sim bench/simulate.cpp)
rig(simulated-agents provider bench/simulated_agents.cpp)
rig(bare-nodes sandbox bench/bare_nodes.cpp)
