#!/usr/bin/env bash
# Tests the job scripts under a real Slurm. Exits 77, for skipped, where one cannot be started.
# Usage: tests/slurm/run.sh PROGRAM
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
REPRISE=$(realpath "$1")
export REPRISE PATH=$PATH:/usr/sbin:/sbin

if [[ -z ${WITH_SLURM_INSIDE:-} ]]; then
  if [[ $EUID -ne 0 ]] || ! hash slurmctld slurmd sbatch munged ip h5diff script || ! unshare -n true; then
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

# No run can finish, and a file in the place of their folder keeps out all checkpoints.
write_stuck_study() {
  write_study "$1.toml" $endless $endless
  touch "$1.h5.checkpoints"
}

has_runs() { [[ -f $1.journal && $(stat -c %s "$1.journal") -gt 5000 ]]; }
logged() { grep -qs "$2" "$1"; }
in_state() { [[ $(squeue -h -t all -j "$1" -o %T) == "$2" ]]; }
queue_is_empty() { [[ -z $(squeue -h) ]]; }
submit() {
  sbatch --parsable --ntasks="${tasks:-2}" --output="$1.out" "$jobs/mpi.sbatch" "$1.toml" "${@:2}"
}
process_of_rank() { scontrol listpids "$1" | awk -v rank="$2" '$3 == "0" && $5 == rank { print $1 }'; }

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
    h5diff -q "${2:-whole.h5}" "$1" "$dataset" || fail "$dataset of $1 differs from an undisturbed run"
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

  echo "An allocation through $name that saves nothing"
  write_stuck_study stuck-$name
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
kill -STOP "$(process_of_rank "$job" 1)"
stop_and_await_requeue "$job"
scancel "$job"

echo "One run over three allocations, on one task and with no launcher"
write_study long.toml 5000 10
sed -i 's/seeds = 4/seeds = 1/; /problem.second/,$d' long.toml
"$REPRISE" run long.toml -o long-whole.h5 >/dev/null 2>&1
job=$(tasks=1 submit long --checkpoint-every 0.2)
has_saved_since() { [[ -n $(find long.h5.checkpoints -name '*.new' -newer "$1" 2>/dev/null) ]]; }
for _ in 1 2; do
  touch requeued
  await has_saved_since requeued
  [[ -z $(squeue -h --steps -j "$job" | awk '!/batch/') ]] || fail "it started a step"
  stop_and_await_requeue "$job"
  await logged long.out Requeueing
  release "$job"
done
await in_state "$job" COMPLETED
[[ $(grep -c "Resuming 1 run" long.out) == 2 ]] || fail "the run did not go on twice"
same_as_whole long.h5 long-whole.h5

echo "TERM from elsewhere, as after a rank's crash, which must not requeue"
write_study crash.toml 10 $endless
job=$(submit crash)
await has_runs crash.h5
kill -TERM "$(process_of_rank "$job" 1)"
await in_state "$job" FAILED

echo "A preemption before anything is saved"
write_stuck_study preempted
job=$(submit preempted)
await logged preempted.out Training
sbatch --partition=urgent --ntasks=64 --output=/dev/null --wrap=true >/dev/null
await in_state "$job" PENDING
scancel "$job"

echo "A cancelled job, which saves its runs in progress"
write_study cancelled.toml $endless $endless
job=$(submit cancelled)
await logged cancelled.out " left"
scancel "$job"
await in_state "$job" CANCELLED
compgen -G 'cancelled.h5.checkpoints/*.new' >/dev/null || fail "it has no checkpoint"

echo "Tasks that MPI does not join"
write_study short.toml 10 12
for interface in none pmi2; do
  timeout 60 srun --ntasks=2 --mpi=$interface "$REPRISE" run short.toml -o short.h5 &>short.out ||
    [[ $? -ne 124 ]] || fail "srun --mpi=$interface hangs"
  ! logged short.out "on 1 rank" || fail "a task trained alone under --mpi=$interface"
  rm -f short.h5
done

echo "Commands typed in an interactive shell"
timeout 60 script -qec "srun --ntasks=2 --mpi=pmix --pty bash --norc" shell.out >/dev/null <<TYPED
"$REPRISE" rum; "$REPRISE" run short.toml -o first.h5; "$REPRISE" run short.toml -o second.h5; exit
TYPED
same_as_whole first.h5
same_as_whole second.h5

echo "An array, each task stopped and requeued, and its merge"
write_study array.toml 10 $endless
read -r _ job _ < <("$jobs/array.sh" array.toml 2 -o "my array.h5" \
  --set study.seeds=4 --checkpoint-every 60)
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
