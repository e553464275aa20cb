find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(benchmarks ${sources})
tfhepp2_configure(benchmarks)
target_link_libraries(benchmarks PRIVATE benchmark::benchmark tfhepp2::fftw)
