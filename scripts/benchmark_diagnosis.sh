#!/bin/bash
# Times the manual's example: NumPy on reference BLAS, in a .sif that is made from this machine's files.
# Needs Debian's python3-numpy, libblas3, liblapack3 and libopenblas0-pthread, and apptainer and tare.
#   benchmark_diagnosis.sh FOLDER [PRODUCTS]   the default takes about two seconds natively
set -euo pipefail
mkdir -p "$1"
cd "$1"
cat >train.py <<PYTHON
import numpy
weights = numpy.random.default_rng(1).random((120, 120))
for _ in range(${2:-6500}):
    weights = numpy.tanh(weights @ weights / 120 + 0.5)
print(weights.sum())
PYTHON

if [ ! -f app.sif ]; then
  libraries=$(dirname /usr/lib/*/blas)
  export LD_LIBRARY_PATH=$libraries/blas:$libraries/lapack
  programs=(/bin/sh /usr/bin/env /usr/bin/python3)
  linked=$(find "${programs[@]}" /usr/lib/python3.*/lib-dynload /usr/lib/python3/dist-packages/numpy \
    \( -name '*.so' -o -path '*/bin/*' \) -exec ldd {} + | grep -o '/[^ ]* (0x' | cut -d' ' -f1 | sort -u)
  mkdir -p tree/.singularity.d/env
  # shellcheck disable=SC2086
  tar -ch --hard-dereference "${programs[@]}" $linked /usr/lib/python3.* \
    /usr/lib/python3/dist-packages/numpy 2>/dev/null | tar -xC tree
  echo "export LD_LIBRARY_PATH=$LD_LIBRARY_PATH" >tree/.singularity.d/env/90-environment.sh
  unset LD_LIBRARY_PATH
  apptainer --silent build app.sif tree
fi

tare=$(command -v tare)
time PATH=/usr/bin:$PATH "$tare" try --image app.sif -- python3 train.py
