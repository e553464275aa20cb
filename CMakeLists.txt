cmake_minimum_required(VERSION 3.21)

file(STRINGS include/tfhepp2/base/version.hpp version REGEX "^#define")
list(TRANSFORM version REPLACE ".* " "")
list(JOIN version . version)
project(tfhepp2 VERSION ${version} DESCRIPTION "Header-only TFHE for C++20" LANGUAGES CXX)

option(TFHEPP2_USE_OPENMP "Spread batches over threads, if the compiler has OpenMP" ON)
option(TFHEPP2_BUILD_EXAMPLES "Build the examples" OFF)
option(TFHEPP2_BUILD_TESTS "Build the tests and the examples that they run (needs Catch2, FFTW3 and Eigen)" OFF)
option(TFHEPP2_BUILD_BENCHMARKS "Build the benchmarks (needs Google Benchmark and FFTW3)" OFF)
option(TFHEPP2_WARNINGS_AS_ERRORS "Fail on a warning in the examples, tests and benchmarks" OFF)
option(TFHEPP2_INSTALL "Install the headers and the package config" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)

add_library(tfhepp2 INTERFACE)
add_library(tfhepp2::tfhepp2 ALIAS tfhepp2)
target_compile_features(tfhepp2 INTERFACE cxx_std_20)
target_include_directories(tfhepp2 INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

include(cmake/tfhepp2Dependencies.cmake)
if(tfhepp2_MISSING)
  message(FATAL_ERROR "${tfhepp2_MISSING}")
endif()
target_link_libraries(tfhepp2 INTERFACE tfhepp2::dependencies)

include(cmake/tfhepp2Precompiled.cmake)
tfhepp2_add_precompiled(${PROJECT_SOURCE_DIR}/src)

if(TFHEPP2_INSTALL)
  include(cmake/Install.cmake)
endif()

if(TFHEPP2_BUILD_EXAMPLES OR TFHEPP2_BUILD_TESTS OR TFHEPP2_BUILD_BENCHMARKS)
  include(cmake/Programs.cmake)
endif()
if(TFHEPP2_BUILD_EXAMPLES OR TFHEPP2_BUILD_TESTS)
  add_subdirectory(examples)
endif()
if(TFHEPP2_BUILD_BENCHMARKS)
  add_subdirectory(benchmark)
endif()
if(TFHEPP2_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
