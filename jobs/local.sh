#!/usr/bin/env bash
# Builds reprise, runs a study on every core of this machine, and writes its report.
# Usage: jobs/local.sh [STUDY [OPTION...]]
# A study NAME.toml gives NAME.h5 and NAME-report/ in the current folder. Options go to
# `reprise run`; --force also goes to the report.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
study=${1:-$root/studies/paper.toml}
name=$(basename "$study" .toml)

"$root/jobs/install-packages.sh" build report
cmake -S "$root" -B "$root/build" --log-level=WARNING >&2
cmake --build "$root/build" --target reprise --parallel "$(nproc)" >&2

# Containers often have no other user.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
mpirun "$root/build/reprise" run "$study" -o "./$name.h5" "${@:2}"

force=()
[[ " ${*:2} " != *" --force "* ]] || force=(--force)
"$root/jobs/install-python.sh"
page=$("$root/build/venv/bin/reprise-report" "$PWD/$name.h5" -o "$PWD/$name-report" \
  --program "$root/build/reprise" "${force[@]}")
printf '\nThe report: %s\n' "$page"
