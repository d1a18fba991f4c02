#!/usr/bin/env bash
# Measures the farm and the store. Needs GNU time, 6 GB of disk and the target `intake`.
# Usage: tests/benchmarks/scale.sh BUILD_FOLDER [million|intake|ranks|crowd]...
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$(realpath "$1")
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

timed() {
  env time -o timing -f "%e s, %U s user, %S s system, %M kB" "${@:2}" >/dev/null 2>log || { cat log; exit 1; }
  echo "$1: $(<timing)"
}

# Many seeds of few kinds, and many kinds of one seed.
million() {
  while read -r seeds problems; do
    local name="$((seeds * problems * problems)) runs, $seeds seeds"
    timed "run, $name" "$build/reprise" run "$here/cluster.toml" -o out.h5 \
      --set study.seeds="$seeds" --set "problem.decay.vary.k={from=1,to=2,count=$problems}"
    timed "summary, $name, $(du -h out.h5 | cut -f1)" "$build/reprise" summary out.h5
    rm out.h5
  done <<<$'1000 10\n10000 10\n1 316\n1 1000'
}

intake() {
  local run=(mpirun -n 2 "$build/tests/intake" "$here/cluster.toml" out.h5 study.epochs=2000)
  echo "record = log: $("${run[@]}" study.seeds=10000 2>/dev/null)"
  rm out.h5
  echo "record = 1: $("${run[@]}" study.seeds=500 output.record=1 2>/dev/null)"
  rm out.h5
}

ranks() {
  local run=("$build/reprise" run "$here/../../studies/paper.toml" --set study.seeds=400 --force -o out.h5)
  for count in 1 2; do
    timed "$count ranks" mpirun -n $count "${run[@]}"
    rm out.h5
  done
}

crowd() {
  local run=("$build/reprise" run "$here/../../studies/paper.toml" --set study.seeds=4 -o)
  timed "alone" "${run[@]}" alone.h5
  timed "64 ranks" mpirun --oversubscribe --bind-to none -n 64 "${run[@]}" crowd.h5
  cmp alone.h5 crowd.h5
  echo "The two files are the same, byte for byte."
}

[[ $# -gt 0 ]] || set -- million intake ranks crowd
for measurement in "$@"; do
  case $measurement in
    million) million ;;
    intake) intake ;;
    ranks) ranks ;;
    crowd) crowd ;;
    *) echo "no measurement is called $measurement" >&2 && exit 2 ;;
  esac
done
