# tfhepp2_add_precompiled(SOURCE_FOLDER): defines tfhepp2::precompiled, both in the source tree and for an installed package.
# It is built in the tree of whoever links it, and only then, so it has their compiler, flags and OpenMP.

function(tfhepp2_add_precompiled folder)
  if(TARGET tfhepp2::precompiled)
    return()
  endif()
  file(GLOB sources ${folder}/*.cpp)
  add_library(tfhepp2_precompiled STATIC EXCLUDE_FROM_ALL ${sources})
  add_library(tfhepp2::precompiled ALIAS tfhepp2_precompiled)
  target_link_libraries(tfhepp2_precompiled PUBLIC tfhepp2::tfhepp2)
  target_compile_definitions(tfhepp2_precompiled PUBLIC TFHEPP2_PRECOMPILED)
  set_target_properties(tfhepp2_precompiled PROPERTIES POSITION_INDEPENDENT_CODE ON)
  # Without this, GCC inlines no function of position-independent code into another.
  target_compile_options(tfhepp2_precompiled PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
  # A debug build keeps fast kernels, unless its own flags name a level.
  if(NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
    target_compile_options(tfhepp2_precompiled PRIVATE $<$<NOT:$<CONFIG:Release,RelWithDebInfo,MinSizeRel>>:-O2>)
  endif()
endfunction()
