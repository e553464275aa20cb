#!/usr/bin/env bash
# usage: consumers.sh installed|archive|fetched|pkg-config|old-cryptopp SOURCE_FOLDER COMPILER
# Builds and runs programs outside the tree, in one of the ways that a user may take the library.
set -euo pipefail

way=$1 source_folder=$2
export CXX=$3
options=(--log-level=WARNING --no-warn-unused-cli)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$source_folder/test/project/consumer" .
cp "$source_folder"/examples/tutorial_{client,server}.cpp consumer

awk '/^```/ { inside = /cpp/; next } inside' "$source_folder/README.md" >consumer/readme.cpp

configure_library() {
  cmake -S "$source_folder" -B library "${options[@]}" -DCMAKE_DISABLE_FIND_PACKAGE_{Catch2,benchmark,Eigen3,MPI}=ON
}

install_and_move() {
  configure_library
  cmake --install library --prefix "$work/installed" >/dev/null
  mv installed moved
}

# consume TARGETS [CMAKE_ARGUMENT]...
consume() {
  local targets
  read -ra targets <<<"$1"
  cmake -S consumer -B built "${options[@]}" "${@:2}"
  cmake --build built --target "${targets[@]}"
}

run_readme() {
  consume readme -DCMAKE_CXX_FLAGS=-O2
  [[ $(built/readme) == 1600$'\n'0 ]]
}

# Only the default sets need the optimiser, which is most of the time of a build.
case $way in
  installed)
    install_and_move
    consume 'tutorial_client tutorial_server' -DCMAKE_PREFIX_PATH="$work/moved" -DCMAKE_CXX_FLAGS="-O2 -ffast-math"
    built/tutorial_client
    built/tutorial_server
    [[ $(built/tutorial_client decrypt) == 1600 ]]
    ;;
  archive)
    configure_library
    (cd library && cpack >/dev/null)
    tar -xzf library/tfhepp2-*.tar.gz
    consume two_sets -DCMAKE_PREFIX_PATH="$(echo "$work"/tfhepp2-*)" -DLIBRARY=tfhepp2::precompiled -DCMAKE_CXX_FLAGS=-O0
    [[ $(built/two_sets) == "10 9" ]]
    run_readme
    ;;
  fetched)
    git init -q -b main repository
    cp -r "$source_folder"/{CMakeLists.txt,cmake,include,src} repository
    git -C repository add .
    git -C repository -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -qm library
    consume two_sets -DLIBRARY_URL="file://$work/repository" -DTFHEPP2_USE_OPENMP=OFF
    [[ $(built/two_sets) == "10 9" && -z $(find built -name 'libtfhepp2*') ]]
    if [[ -v TFHEPP2_FULL_TESTS ]]; then run_readme; fi
    ;;
  pkg-config)
    install_and_move
    read -ra flags < <(PKG_CONFIG_PATH=$work/moved/share/pkgconfig pkg-config --cflags --libs 'tfhepp2 >= 1.0')
    "$CXX" -std=c++20 -fopenmp consumer/{gates,table}.cpp -o two_sets "${flags[@]}"
    [[ $(./two_sets) == "10 9" ]]
    ;;
  old-cryptopp)
    mkdir -p old/cryptopp
    echo '#define CRYPTOPP_VERSION 820' >old/cryptopp/config.h
    output=$(cmake -S "$source_folder" -B library -DTFHEPP2_CRYPTOPP_INCLUDE_DIR="$work/old" 2>&1) && exit 1
    [[ $output == *"needs Crypto++ 8.3 or later"* ]]
    output=$("$CXX" -std=c++20 -E -Iold -I"$source_folder/include" consumer/gates.cpp 2>&1 >/dev/null) && exit 1
    [[ $output == *"needs Crypto++ 8.3 or later"* ]]
    ;;
  *) sed -n '2,3s/^# //p' "$0" >&2; exit 2 ;;
esac
