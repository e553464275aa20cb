# Tests of the project as a whole: what must compile, what must not, and the programs and docs that it ships.

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(examples ${PROJECT_BINARY_DIR}/examples)

add_test(NAME compile_errors COMMAND ${here}/compile_errors.sh ${CMAKE_CXX_COMPILER}
  -I${PROJECT_SOURCE_DIR}/include -idirafter ${TFHEPP2_CRYPTOPP_INCLUDE_DIR})
add_test(NAME layers COMMAND ${here}/layers.sh ${PROJECT_SOURCE_DIR}/include/tfhepp2)
add_test(NAME links COMMAND ${here}/links.sh ${PROJECT_SOURCE_DIR})
add_test(NAME programs COMMAND ${here}/programs.sh ${examples} ${PROJECT_SOURCE_DIR})
if(MPI_CXX_FOUND)
  add_test(NAME cluster_programs COMMAND ${here}/cluster_programs.sh ${examples}/cluster_sum $<TARGET_FILE:cluster_test>)
endif()
foreach(way installed archive fetched pkg-config old-cryptopp)
  add_test(NAME consumer_${way} COMMAND ${here}/consumers.sh ${way} ${PROJECT_SOURCE_DIR} ${CMAKE_CXX_COMPILER})
endforeach()
set_tests_properties(consumer_archive consumer_pkg-config PROPERTIES LABELS full)

# The examples that repeat a paper's measurement of noise belong to the full run.
if(NOT TFHEPP2_BUILD_EXAMPLES)
  set_target_properties(fhew_noise mean_compensation tree_noise PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
add_test(NAME noise_programs COMMAND ${here}/noise_programs.sh ${examples})
set_tests_properties(noise_programs PROPERTIES LABELS full)

# What the finder prints is compiled and run.
set(found ${CMAKE_CURRENT_BINARY_DIR}/found_sets.hpp)
add_custom_command(OUTPUT ${found} DEPENDS find_parameters VERBATIM
  COMMAND find_parameters --message-bits 2 --carry-bits 1 --norm 3.5 --failure 2^-80 --torus 32 --name Found > ${found}
  COMMAND find_parameters --message-bits 2 --carry-bits 2 --name FoundIntegers >> ${found})
add_custom_target(found_sets DEPENDS ${found})
tfhepp2_add_test(found_set_test SOURCES ${here}/found_set_test.cpp)
add_dependencies(found_set_test found_sets)
target_include_directories(found_set_test SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# Every benchmark once, on tiny sets. Each checks its result.
find_package(benchmark QUIET)
if(benchmark_FOUND)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/benchmark/*.cpp)
  add_executable(tiny_benchmarks ${sources})
  tfhepp2_configure_test(tiny_benchmarks)
  target_compile_definitions(tiny_benchmarks PRIVATE TFHEPP2_TINY_BENCHMARKS)
  target_link_libraries(tiny_benchmarks PRIVATE benchmark::benchmark tfhepp2::fftw)
  add_test(NAME tiny_benchmarks COMMAND tiny_benchmarks --benchmark_min_time=0)
elseif(NOT CMAKE_CROSSCOMPILING)
  message(WARNING "Without Google Benchmark, the benchmarks are not tested")
endif()

# The C++ blocks of each page make one program.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
foreach(page IN LISTS pages)
  file(STRINGS ${page} blocks REGEX "^```cpp")
  file(STRINGS ${page} uses_mpi REGEX "^#include <tfhepp2/interop/mpi")
  if(NOT blocks OR (uses_mpi AND NOT MPI_CXX_FOUND))
    continue()
  endif()
  cmake_path(GET page STEM name)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/docs/${name})
  file(MAKE_DIRECTORY ${folder})
  cmake_path(RELATIVE_PATH page BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE relative_page)
  add_custom_command(OUTPUT ${folder}/page.cpp DEPENDS ${page} snippets.awk VERBATIM WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND awk -f ${here}/snippets.awk ${relative_page} > ${folder}/page.cpp)
  add_executable(doc_${name} ${folder}/page.cpp)
  tfhepp2_configure_test(doc_${name})
  target_link_libraries(doc_${name} PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json)
  set(launcher "")
  if(uses_mpi)
    target_link_libraries(doc_${name} PRIVATE MPI::MPI_CXX)
    set(launcher ${here}/mpirun.sh 3)
  endif()
  add_test(NAME doc_${name} COMMAND ${launcher} $<TARGET_FILE:doc_${name}> WORKING_DIRECTORY ${folder})
endforeach()

find_program(VALGRIND valgrind)
find_path(VALGRIND_INCLUDE_DIR valgrind/memcheck.h)
if(VALGRIND AND VALGRIND_INCLUDE_DIR)
  add_executable(constant_time constant_time.cpp)
  tfhepp2_configure(constant_time HEADER_ONLY)
  target_include_directories(constant_time SYSTEM PRIVATE ${VALGRIND_INCLUDE_DIR})
  add_test(NAME constant_time COMMAND ${VALGRIND} --quiet $<TARGET_FILE:constant_time>)
else()
  message(WARNING "Without Valgrind, the test that client code is constant-time is left out")
endif()

# tfhepp2_add_headers_alone(NAME HEADER...): each header as a translation unit of its own. Built only on request.
function(tfhepp2_add_headers_alone name)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL)
  tfhepp2_configure(${name} HEADER_ONLY)
  target_link_libraries(${name} PRIVATE tfhepp2::fftw Eigen3::Eigen nlohmann_json::nlohmann_json $<TARGET_NAME_IF_EXISTS:MPI::MPI_CXX>)
  foreach(header IN LISTS ARGN)
    file(CONFIGURE OUTPUT headers/${header}.cpp CONTENT "#include <${header}>\n")
    target_sources(${name} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/headers/${header}.cpp)
  endforeach()
endfunction()

file(GLOB_RECURSE headers RELATIVE ${PROJECT_SOURCE_DIR}/include CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.hpp)
if(NOT MPI_CXX_FOUND)
  list(REMOVE_ITEM headers tfhepp2/interop/mpi.hpp)
endif()
tfhepp2_add_headers_alone(headers_alone ${headers})
# Those that the manual tells users to include.
list(FILTER headers INCLUDE REGEX "^tfhepp2/([a-z0-9]+|interop/[a-z]+|poly/fftw|aes/aes)\\.hpp$")
tfhepp2_add_headers_alone(entry_headers_alone ${headers})
