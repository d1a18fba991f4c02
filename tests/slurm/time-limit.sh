#!/usr/bin/env bash
# Lets Slurm's own time limit cut one run into at least three allocations. It takes about five
# minutes, so it is no part of the tests.
# Usage, as root: tests/slurm/with-slurm.sh tests/slurm/time-limit.sh PROGRAM [EPOCHS]
set -euo pipefail
jobs=$(cd "$(dirname "$0")/../../jobs" && pwd)
REPRISE=$(realpath "$1")
export REPRISE
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cat >long.toml <<STUDY
study = { methods = ["trial"], seeds = 1, epochs = ${2:-100000} }
output.record = 100
[problem.decay]
unknowns = ["u"]
domain = ["0 <= t <= 1"]
equations = ["u_t + u = 0"]
conditions = ["u(0) = 1"]
points = 30000
STUDY

# Slurm looks at the time every 30 s, and may warn that much early.
job=$(sbatch --parsable --ntasks=2 --time=1 --signal=B:USR1@10 --output=long.out \
  "$jobs/mpi.sbatch" long.toml)
while state=$(squeue -h -t all -j "$job" -o %T) && [[ $state =~ PENDING|RUNNING|COMPLETING ]]; do
  # A requeued job would wait for two minutes.
  [[ $state != PENDING ]] || scontrol update jobid="$job" StartTime=now+2 || true
  sleep 4
done
grep -E '^(Stopped|Requeueing|Resuming|Wrote|error)' long.out
allocations=$(grep -c Training long.out)
[[ $state == COMPLETED && $allocations -ge 3 ]] || { echo "FAILED: $state in $allocations" && exit 1; }

"$REPRISE" run long.toml -o whole.h5 &>/dev/null
for dataset in rms e_de final_weights; do h5diff -q whole.h5 long.h5 $dataset; done
echo "The run took $allocations allocations, and has the bits of an undisturbed one."
