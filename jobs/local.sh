#!/usr/bin/env bash
# Builds reprise and runs a study on every core of this machine.
# Usage: jobs/local.sh [STUDY [OPTION...]]
# The result is NAME.h5 in the current folder, for a study NAME.toml. Options go to `reprise run`.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
study=${1:-$root/studies/paper.toml}
name=$(basename "$study" .toml)

"$root/jobs/install-packages.sh" build
cmake -S "$root" -B "$root/build" --log-level=WARNING >&2
cmake --build "$root/build" --target reprise --parallel "$(nproc)" >&2

# Containers often have no other user.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
mpirun "$root/build/reprise" run "$study" -o "$name.h5" "${@:2}"
