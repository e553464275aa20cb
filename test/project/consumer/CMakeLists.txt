cmake_minimum_required(VERSION 3.21)
project(consumer CXX)

if(TFHEPP2_SOURCE)
  add_subdirectory(${TFHEPP2_SOURCE} tfhepp2)
else()
  find_package(tfhepp2 0.1 REQUIRED)
endif()

add_executable(consumer gates.cpp table.cpp)
target_link_libraries(consumer PRIVATE tfhepp2::tfhepp2)
