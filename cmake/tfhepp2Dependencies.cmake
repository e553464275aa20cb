# Finds what the headers need, both in the source tree and for an installed package. Defines tfhepp2::dependencies,
# tfhepp2::cuda, and where their libraries are found, tfhepp2::fftw and tfhepp2::models.
# Sets tfhepp2_MISSING to a message if something required is not there.
# The libraries are found by file, because their package names differ between systems.

set(tfhepp2_MISSING "")
find_path(TFHEPP2_CRYPTOPP_INCLUDE_DIR cryptopp/config.h)
find_library(TFHEPP2_CRYPTOPP_LIBRARY cryptopp)
# 8.3, the first release that compiles as C++20, is also the first with this header.
if(NOT TFHEPP2_CRYPTOPP_LIBRARY OR NOT EXISTS "${TFHEPP2_CRYPTOPP_INCLUDE_DIR}/cryptopp/config_ver.h")
  set(tfhepp2_MISSING "tfhepp2 needs Crypto++ 8.3 or later (on Debian and Ubuntu: libcrypto++-dev)")
  return()
endif()

if(NOT TARGET tfhepp2::dependencies)
  find_package(Threads REQUIRED)
  add_library(tfhepp2::dependencies INTERFACE IMPORTED)
  target_include_directories(tfhepp2::dependencies INTERFACE ${TFHEPP2_CRYPTOPP_INCLUDE_DIR})
  target_link_libraries(tfhepp2::dependencies INTERFACE ${TFHEPP2_CRYPTOPP_LIBRARY} Threads::Threads)
  if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)  # which does not align the stack for AVX
    target_compile_options(tfhepp2::dependencies INTERFACE -Wa,-muse-unaligned-vector-move)
  endif()
  if(TFHEPP2_USE_OPENMP OR NOT DEFINED TFHEPP2_USE_OPENMP)
    find_package(OpenMP QUIET COMPONENTS CXX)
    if(OpenMP_CXX_FOUND)
      target_link_libraries(tfhepp2::dependencies INTERFACE OpenMP::OpenMP_CXX)
    else()
      message(STATUS "tfhepp2: the compiler has no OpenMP, so batches run on one thread")
    endif()
  endif()
endif()

# It needs no toolkit: the driver and NVRTC are opened at run time.
if(NOT TARGET tfhepp2::cuda)
  add_library(tfhepp2::cuda INTERFACE IMPORTED GLOBAL)
  target_link_libraries(tfhepp2::cuda INTERFACE tfhepp2::tfhepp2 ${CMAKE_DL_LIBS})
endif()

find_path(TFHEPP2_FFTW_INCLUDE_DIR fftw3.h)
find_library(TFHEPP2_FFTW_LIBRARY fftw3)
if(TFHEPP2_FFTW_INCLUDE_DIR AND TFHEPP2_FFTW_LIBRARY AND NOT TARGET tfhepp2::fftw)
  add_library(tfhepp2::fftw INTERFACE IMPORTED GLOBAL)
  target_include_directories(tfhepp2::fftw INTERFACE ${TFHEPP2_FFTW_INCLUDE_DIR})
  target_link_libraries(tfhepp2::fftw INTERFACE tfhepp2::tfhepp2 ${TFHEPP2_FFTW_LIBRARY})
endif()

find_path(TFHEPP2_JSON_INCLUDE_DIR nlohmann/json.hpp)
find_path(TFHEPP2_ONNX_INCLUDE_DIR onnx/onnx_pb.h)
find_path(TFHEPP2_PROTOBUF_INCLUDE_DIR google/protobuf/message.h)
find_library(TFHEPP2_ONNX_LIBRARY onnx_proto)
find_library(TFHEPP2_PROTOBUF_LIBRARY protobuf)
if(TFHEPP2_JSON_INCLUDE_DIR AND TFHEPP2_ONNX_INCLUDE_DIR AND TFHEPP2_PROTOBUF_INCLUDE_DIR AND TFHEPP2_ONNX_LIBRARY
    AND TFHEPP2_PROTOBUF_LIBRARY AND NOT TARGET tfhepp2::models)
  add_library(tfhepp2::models INTERFACE IMPORTED GLOBAL)
  target_include_directories(tfhepp2::models INTERFACE
    ${TFHEPP2_JSON_INCLUDE_DIR} ${TFHEPP2_ONNX_INCLUDE_DIR} ${TFHEPP2_PROTOBUF_INCLUDE_DIR})
  target_link_libraries(tfhepp2::models INTERFACE tfhepp2::tfhepp2 ${TFHEPP2_ONNX_LIBRARY} ${TFHEPP2_PROTOBUF_LIBRARY})
endif()
