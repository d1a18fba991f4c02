#!/usr/bin/env bash
# What `solve` reaches on each shipped case, and how soon. Usage: solve_cases.sh [PROGRAM]
set -euo pipefail
program=${1:-build/reprise}
studies=$(dirname "$0")/../../studies
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

for name in L{1..8} U{1..12}; do
  study=hard tolerance=1e-5
  [[ $name == L* ]] && study=lagaris
  [[ $name == U[89] ]] && tolerance=1e-3
  "$program" solve "$studies/$study.toml" --problem "$name" --tolerance "$tolerance" \
    -o "$folder/$name.h5" 2>/dev/null |
    sed -nE 's/^(problem|network|estimated error|true error|time) +([^(]*).*/\2/p' | paste -sd '|'
done
