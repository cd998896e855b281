cmake_minimum_required(VERSION 3.25)
project(neap VERSION 0.1.0 LANGUAGES CXX)

option(NEAP_SANITIZE "Build the unit tests, under ASan and UBSan, instead of the static binary" OFF)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
      CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
  add_compile_options(-fpch-preprocess)
endif()

# Designated initialisers leave members out on purpose. g++ 12 reports -Wrestrict falsely inside std::string.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Werror
                    -Wno-missing-field-initializers -Wno-restrict)
add_compile_definitions(FMT_HEADER_ONLY)
include_directories(src)

if(NEAP_SANITIZE)
  add_compile_options(-O0 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined -fuse-ld=gold)
  enable_testing()
else()
  add_compile_options(-O2 -ffunction-sections -fdata-sections -fstack-protector-strong)
endif()

set(COMMON_HEADERS <algorithm> <chrono> <expected> <filesystem> <functional> <map> <memory> <optional> <set> <span>
    <string> <variant> <vector> <fmt/format.h>)
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(common_headers OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
target_precompile_headers(common_headers PRIVATE ${COMMON_HEADERS})
if(NEAP_SANITIZE)
  add_library(test_headers OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
  target_precompile_headers(test_headers PRIVATE ${COMMON_HEADERS} <gmock/gmock.h> <gtest/gtest.h>)
endif()

# One library for each folder of src/, and one test program from the *_test.cpp files in it.
function(layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  set(tests ${sources})
  list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
  list(FILTER tests INCLUDE REGEX "_test\\.cpp$")
  add_library(${name} STATIC ${sources} ${PROJECT_BINARY_DIR}/empty.cpp)
  target_link_libraries(${name} PUBLIC ${ARGN})
  target_precompile_headers(${name} REUSE_FROM common_headers)
  if(NEAP_SANITIZE AND tests)
    add_executable(${name}_test ${tests})
    target_link_libraries(${name}_test PRIVATE ${name} gmock gtest gtest_main)
    target_precompile_headers(${name}_test REUSE_FROM test_headers)
    add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endfunction()

layer(base crypto)
layer(net base ssl crypto)
layer(spec base)
layer(protocol spec)
layer(formats spec yaml)
layer(slurm protocol)
layer(sandbox base seccomp)
layer(provider slurm sandbox net expat)
layer(fleet protocol slurm provider)
layer(deploy provider)
layer(controller fleet net)
layer(agent provider slurm net)
layer(cli formats deploy controller agent)
set_source_files_properties(src/cli/arguments.cpp PROPERTIES
                            COMPILE_DEFINITIONS NEAP_VERSION="${PROJECT_VERSION}" SKIP_PRECOMPILE_HEADERS ON)

if(NOT NEAP_SANITIZE)
  add_executable(neap src/main.cpp)
  target_link_libraries(neap PRIVATE cli)
  target_link_options(neap PRIVATE -static -s -Wl,--gc-sections)
endif()
