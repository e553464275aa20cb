# How the project builds its own examples, tests and benchmarks. None of this reaches a consumer.

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(TFHEPP2_WARNINGS -Wall -Wextra -Wpedantic -Wshadow -Wconversion)
if(TFHEPP2_WARNINGS_AS_ERRORS)
  list(APPEND TFHEPP2_WARNINGS -Werror)
endif()

# GCC spends a tenth of its time on collecting garbage, unless it may first take 600 MB.
set(TFHEPP2_OPTIONS ${TFHEPP2_WARNINGS} $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=600000>)

set(TFHEPP2_TEST_LEVEL -Og CACHE STRING "How the tests are optimised; most run for less time than they compile")

target_compile_options(tfhepp2_precompiled PRIVATE ${TFHEPP2_OPTIONS})
set_target_properties(tfhepp2_precompiled PROPERTIES CXX_STANDARD 20 CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF)

# tfhepp2_configure(TARGET [HEADER_ONLY] [LEVEL -On])
# Without a build type, programs get a plain -O2 and no -m flag: what a consumer would use.
function(tfhepp2_configure target)
  cmake_parse_arguments(PARSE_ARGV 1 arg HEADER_ONLY LEVEL "")
  if(arg_HEADER_ONLY)
    target_link_libraries(${target} PRIVATE tfhepp2::tfhepp2)
  else()
    target_link_libraries(${target} PRIVATE tfhepp2::precompiled)
    # The linker keeps the first copy of an inline function, so the library's optimised ones go first.
    if(arg_LEVEL AND CMAKE_SYSTEM_NAME STREQUAL Linux)
      target_link_options(${target} PRIVATE LINKER:--whole-archive,$<TARGET_FILE:tfhepp2_precompiled>,--no-whole-archive)
    endif()
  endif()
  target_compile_options(${target} PRIVATE ${TFHEPP2_OPTIONS})
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
    target_compile_options(${target} PRIVATE $<IF:$<BOOL:${arg_LEVEL}>,${arg_LEVEL},-O2>)
  endif()
endfunction()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)

if((TFHEPP2_BUILD_TESTS OR TFHEPP2_BUILD_BENCHMARKS) AND NOT TARGET tfhepp2::fftw)
  message(FATAL_ERROR "The tests and benchmarks need FFTW3 (on Debian and Ubuntu: libfftw3-dev)")
endif()
