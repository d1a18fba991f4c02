#!/usr/bin/env bash
# Tests the job scripts under a real Slurm. Exits 77, for skipped, where one cannot be started.
# Usage: tests/slurm/run.sh PROGRAM
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
REPRISE=$(realpath "$1")
export REPRISE PATH=$PATH:/usr/sbin:/sbin

if [[ -z ${WITH_SLURM_INSIDE:-} ]]; then
  if [[ $EUID -ne 0 ]] || ! hash slurmctld slurmd sbatch munged ip h5diff || ! unshare -n true; then
    echo "Skipped: this needs root, network namespaces, Slurm, munge, iproute2 and h5diff."
    exit 77
  fi
  exec "$here/with-slurm.sh" "$0" "$REPRISE"
fi

jobs=$here/../../jobs
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none

fail() {
  echo "FAILED: $*"
  squeue -t all
  tail -n 30 ./*.out "$(dirname "$SLURM_CONF")"/slurm*.log
  exit 1
}

await() {
  local deadline=$((SECONDS + 90))
  while ((SECONDS < deadline)); do
    "$@" && return
    sleep 0.2
  done
  fail "waiting for: $*"
}

# With many points the second problem never finishes, so that a stop surely comes mid-study.
# Fewer then let the study end, and change no finished run.
write_study() {
  cat >"$1" <<STUDY
study = { methods = ["trial"], seeds = 4, epochs = 50000 }
output.record = 100
[problem.first]
unknowns = ["u"]
domain = ["0 <= t <= 1"]
equations = ["u_t + k*u = 0"]
conditions = ["u(0) = 1"]
parameters = { k = 1 }
points = $2
[problem.second]
extends = "first"
parameters = { k = 2 }
points = $3
STUDY
}
endless=50000

has_runs() { [[ -f $1.journal && $(stat -c %s "$1.journal") -gt 5000 ]]; }
logged() { grep -qs "$2" "$1"; }
in_state() { [[ $(squeue -h -t all -j "$1" -o %T) == "$2" ]]; }
queue_is_empty() { [[ -z $(squeue -h) ]]; }
submit() { sbatch --parsable --ntasks=2 --output="$1.out" "$jobs/mpi.sbatch" "$1.toml" "${@:2}"; }

# As the time limit does. Slurm would then hold the requeued job for two minutes.
stop_and_await_requeue() {
  scancel --batch --signal=USR1 "$1"
  await in_state "$1" PENDING
}

# A node refuses a job in the very second in which it revoked that job's credential.
release() { scontrol update jobid="$1" StartTime=now+2; }

write_study whole.toml 10 12
"$REPRISE" run whole.toml -o whole.h5 >/dev/null
same_as_whole() {
  for dataset in rms e_de final_weights final_rms kind seed; do
    h5diff -q whole.h5 "$1" "$dataset" || fail "$dataset of $1 differs from an undisturbed run"
  done
}

for name in srun mpirun; do
  echo "One job through $name, stopped and requeued"
  write_study $name.toml 10 $endless
  echo "something else" >$name.h5
  [[ $name == srun ]] || export REPRISE_LAUNCHER=mpirun
  job=$(submit $name --force)
  await has_runs $name.h5
  stop_and_await_requeue "$job"
  [[ $(<$name.h5) == "something else" ]] || fail "the old file went before the new one was whole"
  write_study $name.toml 10 12
  release "$job"
  await in_state "$job" COMPLETED
  logged $name.out "has [1-4] of 8 runs already" || fail "the requeue started afresh"
  same_as_whole $name.h5

  echo "An allocation through $name that finishes nothing"
  write_study stuck-$name.toml $endless $endless
  job=$(submit stuck-$name)
  await logged stuck-$name.out Training
  scancel --batch --signal=USR1 "$job"
  await in_state "$job" FAILED
  logged stuck-$name.out "before any new run had finished" || fail "it does not say why it failed"
done
unset REPRISE_LAUNCHER

echo "A stop that srun ends by force, since one rank does not answer"
write_study frozen.toml 10 $endless
job=$(submit frozen)
await has_runs frozen.h5
kill -STOP "$(scontrol listpids "$job" | awk '$3 == "0" && $5 == "1" { print $1 }')"
stop_and_await_requeue "$job"
scancel "$job"

echo "An array, each task stopped and requeued, and its merge"
write_study array.toml 10 $endless
read -r _ job _ < <("$jobs/array.sh" array.toml 2 -o "my array.h5")
for shard in 0 1; do
  await has_runs "my array.h5.parts/$shard-of-2.h5"
  stop_and_await_requeue "${job}_$shard"
done
write_study array.toml 10 12
release "${job}_0"
release "${job}_1"
await queue_is_empty
same_as_whole "my array.h5"
echo Passed
