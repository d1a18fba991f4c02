#!/usr/bin/env bash
# Runs a study as one MPI job, which requeues itself at its time limit until the study is done.
# Usage: sbatch [SBATCH_OPTION...] jobs/mpi.sbatch STUDY [-o OUT.h5] [OPTION...]
# The result is NAME.h5 by default, for a study NAME.toml. Options go to `reprise run`; in a job
# array, %a in them stands for the task's index.
#
#   REPRISE           the program; by default build/reprise of this checkout, or else on the PATH
#   REPRISE_LAUNCHER  by default "srun --mpi=pmix"; "mpirun" also works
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
read -ra launcher <<<"${REPRISE_LAUNCHER:-srun --mpi=pmix}"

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

# A launcher that has to kill a slow rank hides status 75, so the messages are the better witness.
messages=$(mktemp -d)
trap 'rm -rf "$messages"' EXIT
mkfifo "$messages/pipe"
tee "$messages/copy" <"$messages/pipe" >&2 &

"${launcher[@]}" "$REPRISE" run "${options[@]}" "${output[@]}" --require-progress \
  2>"$messages/pipe" &
running=$!
trap 'interrupted=true; kill -USR1 "$running" 2>/dev/null || true' USR1
interrupted=true
while $interrupted; do
  interrupted=false status=0
  wait "$running" || status=$?
done
trap '' USR1
wait

# A job that is being cancelled stops in the same way, but is no longer running.
if [[ $status -ne 0 ]] && grep -q 'Stopped.* To go on' "$messages/copy" &&
  [[ $(squeue --noheader --jobs="$job" --format=%T) == RUNNING ]]; then
  echo "Requeueing job $job." >&2
  scontrol requeue "$job"
fi
exit "$status"
