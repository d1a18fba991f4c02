#!/bin/bash
# Writes the result files of this folder, and what release 0.1.0 prints for them.
# Usage: make.sh PROGRAM, where PROGRAM is `reprise` of that release.
set -euo pipefail
program=$(realpath "$1")
cd "$(dirname "$0")"
rm -f ./*.h5 ./*.journal

for name in study forms; do "$program" run $name.toml -o $name.h5 >/dev/null; done
"$program" solve solution.toml -o solution.h5 >/dev/null
for part in 0 1; do
  "$program" run solution.toml -o part$part.h5 --shard $part/2 --set study.seeds=2 \
    --set study.epochs=5 >/dev/null
done

# A limit on the size of files stops the study at its tables. The journal is then cut short.
(ulimit -f 150 && ! "$program" run study.toml -o unfinished.h5)
truncate -s "$(($(stat -c %s unfinished.h5.journal) * 3 / 4))" unfinished.h5.journal

for name in study unfinished; do
  "$program" summary $name.h5 --csv >$name.summary.csv
  "$program" classes $name.h5 --csv >$name.classes.csv
done

# For each run, a line of all the numbers that `eval` prints, until it has no such run.
for name in study unfinished forms solution; do
  run=0
  while values=$("$program" eval $name.h5 --run $run --grid 4 --residual 2>/dev/null); do
    tail -n +2 <<<"$values" | paste -sd,
    run=$((run + 1))
  done >$name.eval.csv
done
