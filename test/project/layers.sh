#!/usr/bin/env bash
# usage: layers.sh HEADER_FOLDER
# A folder of the library may include only itself and the folders before it in this list.
set -euo pipefail

layers=(base io params simd random poly core keyswitch bootstrap lut ir graph lower scheme backend cuda runtime boolean integer container fixed floating text time linear model netlist threshold aes precompiled interop)
cd "$1"
status=0
for folder in */; do
  [[ " ${layers[*]} " == *" ${folder%/} "* ]] || { echo "$folder has no place among the layers"; status=1; }
done
for i in "${!layers[@]}"; do
  [[ -d ${layers[i]} ]] || continue
  later=$(IFS='|'; echo "tfhepp2\.hpp|client\.hpp|server\.hpp|${layers[*]:i+1}")
  if grep -rnE "^#include [\"<]tfhepp2/(${later%|})[/\">]" "${layers[i]}"; then status=1; fi
done
exit "$status"
