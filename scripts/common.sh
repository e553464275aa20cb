# shellcheck shell=bash
# Sourced by the scripts: finds the project, installs what is missing, and configures and builds. Prints to stderr only.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_root=${TFHEPP2_BUILD_DIR:-$root/build}
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}
huge_pages=glibc.malloc.hugetlb=1  # with these, compilers take 4% to 10% less time

has_command() { command -v "$1" >/dev/null; }

has_header() {
  local flags
  read -ra flags <<<"${CPPFLAGS:-} ${CXXFLAGS:-}"
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | "${CXX:-c++}" ${flags[@]+"${flags[@]}"} -E -x c++ - &>/dev/null
}

# has_package NAME: whether this machine has what the Debian package NAME provides.
has_package() {
  case $1 in
    g++) has_command "${CXX:-c++}" ;;
    make) has_command make || has_command ninja ;;
    libcrypto++-dev) has_header cryptopp/config_ver.h ;;
    libfftw3-dev) has_header fftw3.h ;;
    libeigen3-dev) has_header eigen3/Eigen/Core || has_header Eigen/Core ;;
    nlohmann-json3-dev) has_header nlohmann/json.hpp ;;
    libonnx-dev) has_header onnx/onnx_pb.h ;;
    libprotobuf-dev) has_header google/protobuf/message.h ;;
    libcsv-dev) has_header csv.h ;;
    libbenchmark-dev) has_header benchmark/benchmark.h ;;
    catch2) has_header catch2/catch.hpp || has_header catch2/catch_all.hpp ;;
    qemu-user) has_command qemu-x86_64 ;;
    g++-aarch64-linux-gnu) has_command aarch64-linux-gnu-g++ ;;
    openmpi-bin) has_command mpirun ;;
    g++-mingw-w64-x86-64-posix) has_command x86_64-w64-mingw32-g++-posix ;;
    wine64) has_command wine ;;
    python3-venv) python3 -c "import ensurepip" &>/dev/null ;;
    ninja-build) has_command ninja ;;
    lib*) [[ $(dpkg-query -W -f '${Status}' "$1" 2>/dev/null) == *"ok installed" ]] ;;
    *) has_command "$1" ;;
  esac
}

has_apt() { has_command apt-get && has_command dpkg-query; }

# require PACKAGE...: on Debian and Ubuntu, installs those that are missing. Elsewhere, names them and fails.
require() {
  local missing=() package as_root=()
  for package in "$@"; do has_package "$package" || missing+=("$package"); done
  ((${#missing[@]} > 0)) || return 0
  if ! has_apt; then
    echo "Missing, by their Debian names: ${missing[*]}. Install this system's equivalents and run this again." >&2
    return 1
  fi
  if (($(id -u) != 0)); then
    if ! has_command sudo; then
      echo "Missing packages. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing with apt-get: ${missing[*]}" >&2
  ${as_root[@]+"${as_root[@]}"} apt-get update -qq >&2 || echo "apt-get update failed; trying the lists at hand." >&2
  ${as_root[@]+"${as_root[@]}"} env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}" >&2
}

require_toolchain() {
  require g++ make cmake "$@"
}

require_tests() {
  require_toolchain libcrypto++-dev libeigen3-dev libfftw3-dev nlohmann-json3-dev libonnx-dev libprotobuf-dev \
    libcsv-dev catch2 openssl "$@"
  if has_apt; then require ccache valgrind yosys libbenchmark-dev libopenmpi-dev openmpi-bin; fi
}

# configure NAME [CMAKE_ARGUMENT]...: sets up the folder $build_root/NAME.
configure() {
  local folder=$build_root/$1 options=()
  shift
  if has_command ccache; then options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  if has_command ninja && [[ ! -e $folder/CMakeCache.txt ]]; then options+=(-G Ninja); fi
  cmake -S "$root" -B "$folder" --log-level=WARNING ${options[@]+"${options[@]}"} "$@" >&2
}

# build NAME [TARGET]...
build() {
  local folder=$build_root/$1
  shift
  GLIBC_TUNABLES=$huge_pages cmake --build "$folder" --parallel "$jobs" --target "${@:-all}" >&2
}

# smoke NAME FILTER [CMAKE_ARGUMENT]...: builds the smoke target in a folder of its own, and runs the matching tests.
smoke() {
  configure "$1" -DTFHEPP2_BUILD_TESTS=ON -DTFHEPP2_WARNINGS_AS_ERRORS=ON "${@:3}"
  build "$1" smoke_test
  "$build_root/$1/test/smoke_test" "$2"
}

# build_cryptopp NAME COMPILER [FLAG]...: makes $build_root/cryptopp/NAME.o, of the parts of Crypto++ that the library uses,
# for a target that Debian has no package for. A program that links it is compiled with -DCRYPTOPP_DISABLE_ASM, and finds
# its headers under $build_root/cryptopp/include. The source package is fetched with lists of its own.
build_cryptopp() (
  mkdir -p "$build_root"/cryptopp/{include,lists/partial,empty} && cd "$build_root/cryptopp" || return
  if [[ ! -e include/cryptopp ]]; then
    local apt=(apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts="$PWD/empty"
      -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)")
    apt-cache madison libcrypto++-dev | awk '{ sub("/", " ", $6); print "deb-src", $5, $6; exit }' >sources.list
    "${apt[@]}" update >&2
    "${apt[@]}" source --download-only libcrypto++ >&2
    mkdir -p unpacked && tar -xf libcrypto++_*.orig.tar.* -C unpacked --strip-components=1 && mv unpacked include/cryptopp
  fi
  [[ ! -e $1.o ]] || return 0
  {
    printf '#include "cryptopp/%s.cpp"\n' algparam allocate cpu cryptlib filters fips140 hmac hrtimer iterhash keccak_core misc \
      modes mqueue osrng queue rdtables rijndael rng sha shake
    echo 'template <> std::string CryptoPP::IntToString(word64 n, unsigned) { return std::to_string(n); }'  # spares integer.cpp
  } >"$1.cpp"
  "${@:2}" -O2 -w -DNDEBUG -DCRYPTOPP_{DISABLE_ASM,MANUALLY_INSTANTIATE_TEMPLATES,NO_ASSIGN_TO_INTEGER} -Iinclude -c "$1.cpp" -o "$1.o"
)

# shellcheck disable=SC2034
sanitizer_packages=(clang-19 libclang-rt-19-dev libc++-19-dev libc++abi-19-dev)

# This build also has the second standard library, libc++. libFuzzer itself needs the first, which is linked last.
configure_sanitized() {
  build_cryptopp libc++ clang++-19 -stdlib=libc++
  local flags=(-O1 '-fsanitize=address,undefined' -fno-sanitize-recover=all -stdlib=libc++ -DCRYPTOPP_DISABLE_ASM
    -D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_EXTENSIVE)
  configure address -DTFHEPP2_BUILD_TESTS=ON -DTFHEPP2_WARNINGS_AS_ERRORS=ON -DCMAKE_CXX_COMPILER=clang++-19 \
    -DTFHEPP2_USE_OPENMP=OFF -DCMAKE_CXX_FLAGS="${flags[*]}" \
    -DCMAKE_CXX_STANDARD_LIBRARIES='-lc++ -Wl,--as-needed -l:libstdc++.so.6' \
    -DTFHEPP2_CRYPTOPP_INCLUDE_DIR="$build_root/cryptopp/include" -DTFHEPP2_CRYPTOPP_LIBRARY="$build_root/cryptopp/libc++.o"
}

export CCACHE_BASEDIR=$root CCACHE_DEPEND=1
