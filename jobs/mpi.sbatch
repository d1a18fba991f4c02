#!/usr/bin/env bash
# Runs a study as one MPI job, which requeues itself at its time limit, or when it is preempted,
# until the study is done.
# Usage: sbatch [SBATCH_OPTION...] jobs/mpi.sbatch STUDY [-o OUT.h5] [OPTION...]
# The result is NAME.h5 by default, for a study NAME.toml. Options go to `reprise run`; in a job
# array, %a in them stands for the task's index.
#
#   REPRISE           the program; by default build/reprise of this checkout, or else on the PATH
#   REPRISE_LAUNCHER  such as "srun --mpi=pmi2" or "mpirun"; by default one that suits its MPI
#
#SBATCH --job-name=reprise
#SBATCH --ntasks=32
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

if [[ $# -eq 0 || -z ${SLURM_JOB_ID:-} ]]; then
  echo "usage: sbatch [SBATCH_OPTION...] jobs/mpi.sbatch STUDY [-o OUT.h5] [OPTION...]" >&2
  exit 2
fi

# One task of an array has the whole array's job id, so that would requeue them all.
job=$SLURM_JOB_ID
[[ -z ${SLURM_ARRAY_TASK_ID:-} ]] || job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID

if [[ -z ${REPRISE:-} ]]; then
  # Slurm runs a copy of this script, but remembers where the original is.
  original=$(scontrol show job "$job" | sed -n 's|^ *Command=\(.*\)mpi\.sbatch.*|\1|p')
  REPRISE=$original../build/reprise
  [[ -x $REPRISE ]] || REPRISE=reprise
fi

# A job submitted from an interactive Slurm shell inherits the variables of that shell's task.
unset PMIX_RANK PMI_RANK PMI_SIZE SLURM_STEP_NUM_TASKS SLURM_PTY_PORT

default_launcher() {
  [[ ${SLURM_NTASKS:-} != 1 ]] || return 0
  local interface=pmi2
  case $("$REPRISE" --mpi-library) in
    *"Open MPI"*) interface=pmix ;;
    *CRAY*) interface=cray_shasta ;;
  esac
  if [[ $(srun --mpi=list 2>&1) == *$interface* ]]; then
    echo "srun --mpi=$interface"
  elif [[ $interface == cray_shasta ]]; then
    echo srun
  else
    echo mpirun
  fi
}
read -ra launcher <<<"${REPRISE_LAUNCHER:-$(default_launcher)}"

options=()
output=(-o "$(basename "$1" .toml).h5")
for option in "$@"; do
  [[ -z ${SLURM_ARRAY_TASK_ID:-} ]] || option=${option//%a/$SLURM_ARRAY_TASK_ID}
  case $option in
    -o* | --output | --output=*) output=() ;;
    # Repeated, it would throw away what the earlier allocations finished.
    --force) [[ ${SLURM_RESTART_COUNT:-0} -eq 0 ]] || continue ;;
  esac
  options+=("$option")
done

# A launcher that has to kill a slow rank hides the status, so the messages are the better witness.
messages=$(mktemp -d)
trap 'rm -rf "$messages"' EXIT
mkfifo "$messages/pipe"
(trap '' TERM USR1 && exec tee "$messages/copy" <"$messages/pipe" >&2) &

"${launcher[@]}" "$REPRISE" run "${options[@]}" "${output[@]}" --require-progress \
  2>"$messages/pipe" &
running=$!
# USR1 is the warning of the time limit. TERM is passed on as USR1, since srun would make it KILL.
warned=false
# shellcheck disable=SC2317 # the traps call it
pass_on() {
  interrupted=true
  kill -USR1 "$running" 2>/dev/null || true
}
trap 'warned=true; pass_on' USR1
trap pass_on TERM
interrupted=true
while $interrupted; do
  interrupted=false status=0
  wait "$running" || status=$?
done
trap '' USR1 TERM
wait

if [[ $status -eq 0 ]] || grep -Eq '^Wrote .* runs? to | is up to date\.$' "$messages/copy"; then
  exit 0
fi

# A job that is being cancelled stops in the same way, but is no longer running. Nor is any other
# stop a reason to requeue: Slurm may send TERM to all ranks because one ran out of memory.
state=$(scontrol show job "$job")
if [[ $state == *JobState=RUNNING* ]] && {
  [[ $state =~ PreemptTime=[0-9] ]] || { $warned && grep -q 'Stopped.* To go on' "$messages/copy"; }
}; then
  echo "Requeueing job $job." >&2
  scontrol requeue "$job"
fi
exit "$status"
