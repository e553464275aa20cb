# Tests of the project as a whole: what must compile, what must not, and the programs and docs that it ships.

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(examples ${PROJECT_BINARY_DIR}/examples)

add_test(NAME compile_errors COMMAND ${here}/compile_errors.sh ${CMAKE_CXX_COMPILER}
  -I${PROJECT_SOURCE_DIR}/include -idirafter ${TFHEPP2_CRYPTOPP_INCLUDE_DIR})
add_test(NAME layers COMMAND ${here}/layers.sh ${PROJECT_SOURCE_DIR}/include/tfhepp2)
add_test(NAME programs COMMAND ${here}/programs.sh ${examples} ${PROJECT_SOURCE_DIR})
if(MPI_CXX_FOUND)
  add_test(NAME cluster_example COMMAND ${here}/cluster_example.sh ${examples}/cluster_sum)
endif()
foreach(way installed archive fetched pkg-config)
  add_test(NAME consumer_${way} COMMAND ${here}/consumers.sh ${way} ${PROJECT_SOURCE_DIR} ${CMAKE_CXX_COMPILER})
endforeach()

# What the finder prints is compiled and run.
set(found ${CMAKE_CURRENT_BINARY_DIR}/found_sets.hpp)
add_custom_command(OUTPUT ${found} DEPENDS find_parameters VERBATIM
  COMMAND find_parameters --message-bits 2 --carry-bits 1 --norm 3.5 --failure 2^-80 --torus 32 --name Found > ${found})
add_custom_target(found_sets DEPENDS ${found})
tfhepp2_add_test(found_set_test SOURCES found_set_test.cpp)
add_dependencies(found_set_test found_sets)
target_include_directories(found_set_test SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# The C++ blocks of each page make one program.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
foreach(page IN LISTS pages)
  file(STRINGS ${page} blocks REGEX "^```cpp")
  if(NOT blocks)
    continue()
  endif()
  cmake_path(GET page STEM name)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/docs/${name})
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${folder}/page.cpp DEPENDS ${page} snippets.awk VERBATIM
    COMMAND awk -f ${here}/snippets.awk ${page} > ${folder}/page.cpp)
  add_executable(doc_${name} ${folder}/page.cpp)
  tfhepp2_configure(doc_${name})
  target_compile_options(doc_${name} PRIVATE -UNDEBUG)
  add_test(NAME doc_${name} COMMAND doc_${name} WORKING_DIRECTORY ${folder})
endforeach()

find_program(VALGRIND valgrind)
find_path(VALGRIND_INCLUDE_DIR valgrind/memcheck.h)
if(VALGRIND AND VALGRIND_INCLUDE_DIR)
  add_executable(constant_time constant_time.cpp)
  tfhepp2_configure(constant_time)
  target_include_directories(constant_time SYSTEM PRIVATE ${VALGRIND_INCLUDE_DIR})
  add_test(NAME constant_time COMMAND ${VALGRIND} --quiet $<TARGET_FILE:constant_time>)
else()
  message(WARNING "Without Valgrind, the test that client code is constant-time is left out")
endif()

# Each header as a translation unit of its own. Built only when asked for by name.
file(GLOB_RECURSE headers RELATIVE ${PROJECT_SOURCE_DIR}/include CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.hpp)
add_library(headers_alone OBJECT EXCLUDE_FROM_ALL)
tfhepp2_configure(headers_alone)
target_link_libraries(headers_alone PRIVATE tfhepp2::fftw Eigen3::Eigen)
if(MPI_CXX_FOUND)
  target_link_libraries(headers_alone PRIVATE MPI::MPI_CXX)
else()
  list(REMOVE_ITEM headers tfhepp2/interop/mpi.hpp)
endif()
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT headers/${header}.cpp CONTENT "#include <${header}>\n")
  target_sources(headers_alone PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/headers/${header}.cpp)
endforeach()
