find_package(Catch2 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
if(NOT TARGET tfhepp2::models AND NOT CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "The tests need nlohmann/json and ONNX (on Debian and Ubuntu: nlohmann-json3-dev libonnx-dev libprotobuf-dev)")
endif()
if(Catch2_VERSION VERSION_LESS 3)
  add_library(catch_main STATIC support/main.cpp)
  target_link_libraries(catch_main PUBLIC Catch2::Catch2)
  target_compile_options(catch_main PRIVATE -O0)
else()
  add_library(catch_main ALIAS Catch2::Catch2WithMain)
endif()

add_library(stand_ins OBJECT support/entropy.cpp support/heap.cpp)
tfhepp2_configure(stand_ins HEADER_ONLY)

option(TFHEPP2_FULL_BUILD "Build the template tests for all their types" OFF)

# These run the kernels of sets of their own, which are not precompiled, and which -Og leaves several times slower.
set(kernel_tests aes_test bootstrap_test cuda_test keyswitch_test lut_test threshold_test)

# tfhepp2_configure_test(TARGET [HEADER_ONLY]): the tests that link the precompiled library also share one parse of it.
function(tfhepp2_configure_test target)
  set(level ${TFHEPP2_TEST_LEVEL})
  if(target IN_LIST kernel_tests AND level STREQUAL -Og)
    set(level -O1)
  endif()
  tfhepp2_configure(${target} LEVEL ${level} ${ARGN})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/test ${PROJECT_SOURCE_DIR}/benchmark)
  target_compile_definitions(${target} PRIVATE TFHEPP2_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_definitions(${target} PRIVATE $<$<BOOL:${TFHEPP2_FULL_BUILD}>:TFHEPP2_FULL_BUILD>)
  target_compile_options(${target} PRIVATE -UNDEBUG)
  if(NOT ARGN AND NOT target STREQUAL parsed_headers)
    target_precompile_headers(${target} REUSE_FROM parsed_headers)
  endif()
endfunction()

file(CONFIGURE OUTPUT parsed_headers.cpp CONTENT "")
add_library(parsed_headers OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/parsed_headers.cpp)
tfhepp2_configure_test(parsed_headers)
target_link_libraries(parsed_headers PRIVATE Catch2::Catch2)
target_precompile_headers(parsed_headers PRIVATE <tfhepp2/tfhepp2.hpp> <random> <thread> support/catch.hpp)

# tfhepp2_join(OUTPUT SOURCE...): writes one source that holds them all, each in a namespace of its own. Most of a test's
# compile time goes to the library's templates, which are then instantiated once.
function(tfhepp2_join output)
  set(includes "")
  set(bodies "")
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(STRINGS ${source} own REGEX "^#include")
    list(APPEND includes ${own})
    cmake_path(GET source STEM name)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/test)  # so that checkouts share ccache's entries
    string(APPEND bodies "namespace ${name} {\n#include \"${source}\"  // NOLINT(*-suspicious-include)\n}\n")
  endforeach()
  list(REMOVE_DUPLICATES includes)
  list(JOIN includes "\n" includes)
  file(CONFIGURE OUTPUT ${output} CONTENT "${includes}\n${bodies}" @ONLY)
endfunction()

# tfhepp2_add_test(NAME [HEADER_ONLY] [LABEL label] SOURCES source...): a labelled test is built only on request.
function(tfhepp2_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg HEADER_ONLY LABEL SOURCES)
  set(joined ${PROJECT_BINARY_DIR}/test/joined/${name}.cpp)
  tfhepp2_join(${joined} ${arg_SOURCES})
  add_executable(${name} ${joined})
  if(arg_HEADER_ONLY)
    tfhepp2_configure_test(${name} HEADER_ONLY)
  else()
    tfhepp2_configure_test(${name})
  endif()
  target_link_libraries(${name} PRIVATE catch_main stand_ins tfhepp2::cuda tfhepp2::fftw Eigen3::Eigen)
  # Every test runs with 256 KiB of stack, which is then the default of its threads too.
  add_test(NAME ${name} COMMAND sh -c "ulimit -s 256 && exec \"$0\" --warn NoAssertions" $<TARGET_FILE:${name}>)
  if(arg_LABEL)
    set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
    set_tests_properties(${name} PROPERTIES LABELS ${arg_LABEL} TIMEOUT 14400)
  endif()
endfunction()

# One program for each folder of the library. The quick ones are what scripts/test runs by default.
set(slow_layers bootstrap cuda keyswitch lut params)
add_custom_target(quick)
file(GLOB layers RELATIVE ${PROJECT_SOURCE_DIR}/include/tfhepp2 CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/tfhepp2/*)
foreach(layer IN LISTS layers)
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/*_test.cpp)
  if(sources)
    tfhepp2_add_test(${layer}_test SOURCES ${sources})
    if(NOT layer IN_LIST slow_layers)
      set_tests_properties(${layer}_test PROPERTIES LABELS quick)
      add_dependencies(quick ${layer}_test)
    endif()
  endif()
endforeach()
target_link_libraries(interop_test PRIVATE $<TARGET_NAME_IF_EXISTS:tfhepp2::models>)

if(TFHEPP2_USE_OPENMP AND OpenMP_CXX_FOUND)
  add_test(NAME threads_unset COMMAND env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT $<TARGET_FILE:base_test> [threads-unset])
  add_test(NAME threads_limited COMMAND env OMP_NUM_THREADS=5 OMP_THREAD_LIMIT=3 $<TARGET_FILE:base_test> [threads-limited])
endif()

file(GLOB sources CONFIGURE_DEPENDS full/*_test.cpp)
tfhepp2_add_test(full_test LABEL full SOURCES ${sources})

# For scripts/gpu. It is built only on request, and ctest never runs it.
add_executable(gpu_test EXCLUDE_FROM_ALL gpu/gpu_test.cpp)
tfhepp2_configure_test(gpu_test)
target_link_libraries(gpu_test PRIVATE catch_main tfhepp2::cuda)

# What runs under the sanitizers and on other CPUs. These use the tiny sets alone, and show that the headers suffice.
file(GLOB sources CONFIGURE_DEPENDS base/*_test.cpp io/*_test.cpp random/*_test.cpp scheme/*_test.cpp
  boolean/*_test.cpp integer/small_test.cpp runtime/runs_test.cpp  poly/decomposition_test.cpp bootstrap/custom_sets_test.cpp)
tfhepp2_add_test(smoke_test HEADER_ONLY LABEL smoke SOURCES ${sources})
if(CMAKE_CXX_FLAGS MATCHES "sanitize=address")
  # These stand at every use of a pointer, and AddressSanitizer catches the access that would follow.
  target_compile_options(smoke_test PRIVATE -fno-sanitize=null,object-size,pointer-overflow)
endif()
tfhepp2_add_test(threads_test HEADER_ONLY LABEL smoke SOURCES random/random_test.cpp scheme/keys_test.cpp aes/threads_test.cpp
  runtime/threads_test.cpp)

if(MPI_CXX_FOUND)
  add_executable(cluster_test cluster/mpi_test.cpp)
  tfhepp2_configure_test(cluster_test)
  target_link_libraries(cluster_test PRIVATE catch_main stand_ins MPI::MPI_CXX)
  foreach(ranks 2 3)
    add_test(NAME cluster_${ranks} COMMAND ${PROJECT_SOURCE_DIR}/test/project/mpirun.sh ${ranks}
      $<TARGET_FILE:cluster_test> --warn NoAssertions --order decl)
  endforeach()
elseif(NOT CMAKE_CROSSCOMPILING)
  message(WARNING "Without MPI, the tests of interop/mpi.hpp are left out")
endif()

# Random programs against native C++; scripts/random-programs runs more of them. Its watchdog needs fork().
if(UNIX)
  # The rows only pass values on to the precompiled library, and optimising them would take longer than they run.
  add_library(random_rows OBJECT programs/catalogues.cpp)
  tfhepp2_configure(random_rows LEVEL -O0)
  target_include_directories(random_rows PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  add_executable(random_programs programs/main.cpp programs/devices.cpp)
  tfhepp2_configure(random_programs LEVEL ${TFHEPP2_TEST_LEVEL})
  target_include_directories(random_programs PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(random_programs PRIVATE random_rows tfhepp2::cuda)
  set(tester sh -c "ulimit -s 256 && exec \"$0\" \"$@\"" $<TARGET_FILE:random_programs>)
  add_test(NAME random_simulated COMMAND ${tester} --count 15000 --least-uses 3)
  add_test(NAME random_tiny COMMAND ${tester} --keys tiny --count 1000)
  add_test(NAME random_emulated COMMAND ${tester} --keys tiny --device emulated --count 300)
  add_test(NAME random_secure COMMAND ${tester} --keys secure --count 200)
  set_tests_properties(random_secure PROPERTIES LABELS full TIMEOUT 14400)
endif()

# For scripts/fuzz, in a Clang build with sanitizers.
set(TFHEPP2_FUZZ_LEVEL -O1 CACHE STRING "How the fuzzers are optimised")
foreach(fuzzer load_fuzzer netlist_fuzzer model_fuzzer)
  add_executable(${fuzzer} EXCLUDE_FROM_ALL fuzz/${fuzzer}.cpp)
  tfhepp2_configure_test(${fuzzer} HEADER_ONLY)
  target_compile_options(${fuzzer} PRIVATE -fsanitize=fuzzer ${TFHEPP2_FUZZ_LEVEL})
  target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
endforeach()
# The system's Protocol Buffers need the system's standard library, so this one is built apart from the others.
target_link_libraries(model_fuzzer PRIVATE $<TARGET_NAME_IF_EXISTS:tfhepp2::models>)
target_compile_options(model_fuzzer PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
target_link_options(model_fuzzer PRIVATE -fsanitize=address,undefined)

add_subdirectory(project)
