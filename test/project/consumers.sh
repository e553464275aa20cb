#!/usr/bin/env bash
# usage: consumers.sh installed|archive|fetched|pkg-config SOURCE_FOLDER COMPILER
# Builds and runs the tutorial outside the tree, in one of the ways that a user may take the library.
set -euo pipefail

way=$1 source_folder=$2
export CXX=$3
options=(--log-level=WARNING --no-warn-unused-cli)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$source_folder/test/project/consumer" .
cp "$source_folder"/examples/tutorial_{client,server}.cpp consumer

configure_library() {
  cmake -S "$source_folder" -B library "${options[@]}" -DCMAKE_DISABLE_FIND_PACKAGE_{Catch2,benchmark,Eigen3,MPI}=ON
}

install_and_move() {
  configure_library
  cmake --install library --prefix "$work/installed" >/dev/null
  mv installed moved
}

consume() {
  cmake -S consumer -B built "${options[@]}" "$@"
  cmake --build built
}

case $way in
  installed)
    install_and_move
    consume -DCMAKE_PREFIX_PATH="$work/moved" -DCMAKE_CXX_FLAGS="-O2 -ffast-math"
    ;;
  archive)
    configure_library
    (cd library && cpack >/dev/null)
    tar -xzf library/tfhepp2-*.tar.gz
    consume -DCMAKE_PREFIX_PATH="$(echo "$work"/tfhepp2-*)" -DCMAKE_CXX_FLAGS=-O1
    ;;
  fetched)
    git init -q -b main repository
    cp -r "$source_folder"/{CMakeLists.txt,cmake,include} repository
    git -C repository add .
    git -C repository -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -qm library
    consume -DLIBRARY_URL="file://$work/repository" -DTFHEPP2_USE_OPENMP=OFF -DCMAKE_CXX_FLAGS=-O1
    cmake --build built --target two_sets
    [[ $(built/two_sets) == "10 9" ]]
    ;;
  pkg-config)
    install_and_move
    read -ra flags < <(PKG_CONFIG_PATH=$work/moved/share/pkgconfig pkg-config --cflags --libs 'tfhepp2 >= 1.0')
    mkdir built
    for program in tutorial_{client,server}; do
      "$CXX" -std=c++20 -O1 -fopenmp "consumer/$program.cpp" -o "built/$program" "${flags[@]}"
    done
    ;;
  *) sed -n '2,3s/^# //p' "$0" >&2; exit 2 ;;
esac

built/tutorial_client
built/tutorial_server
[[ $(built/tutorial_client decrypt) == 1600 ]]
