# Cross-builds for arm64. ARM64_LIBRARIES is the folder that arm64-libraries.sh has filled.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++ CACHE STRING "or clang++")
set(CMAKE_CXX_COMPILER_TARGET aarch64-linux-gnu)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ARM64_LIBRARIES)
include_directories(SYSTEM ${ARM64_LIBRARIES}/usr/include ${ARM64_LIBRARIES}/usr/include/aarch64-linux-gnu)
add_link_options(-L${ARM64_LIBRARIES}/usr/lib/aarch64-linux-gnu)
