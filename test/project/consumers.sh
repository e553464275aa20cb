#!/usr/bin/env bash
# usage: consumers.sh SOURCE_FOLDER [CMAKE_ARGUMENT]...
# Builds and runs a program of two source files outside the tree, in each way that a user may take the library.
set -euo pipefail

source_folder=$1
shift
options=("$@" --log-level=WARNING --no-warn-unused-cli)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

consume() {
  local folder=$work/$1
  shift
  cmake -S "$source_folder/test/project/consumer" -B "$folder" "${options[@]}" "$@"
  cmake --build "$folder"
  [[ $("$folder/consumer") == "10 9" ]]
}

cmake -S "$source_folder" -B "$work/library" "${options[@]}" -DCMAKE_DISABLE_FIND_PACKAGE_{Catch2,benchmark,Eigen3}=ON
cmake --install "$work/library" --prefix "$work/installed" >/dev/null
mv "$work/installed" "$work/moved"
consume package -DCMAKE_PREFIX_PATH="$work/moved" -DCMAKE_CXX_FLAGS="-O2 -ffast-math"
consume subdirectory -DTFHEPP2_SOURCE="$source_folder" -DTFHEPP2_USE_OPENMP=OFF
