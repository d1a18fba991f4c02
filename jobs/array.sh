#!/usr/bin/env bash
# Submits a study as a Slurm array of shards, and a job that merges them.
# Usage: jobs/array.sh [--SBATCH_OPTION=VALUE...] STUDY [SHARDS] [-o OUT.h5] [OPTION...]
# Each of the 8 or SHARDS tasks is a job of jobs/mpi.sbatch, on one rank unless --ntasks says
# otherwise. The parts go to OUT.h5.parts/. Options go to `reprise run`. To resume, submit again.
set -euo pipefail
jobs=$(cd "$(dirname "$0")" && pwd)

slurm=()
while [[ ${1:-} == -* ]]; do
  slurm+=("$1")
  shift
done
if [[ ! -f ${1:-} ]]; then
  echo "usage: jobs/array.sh [--SBATCH_OPTION=VALUE...] STUDY [SHARDS] [-o OUT.h5] [OPTION...]" >&2
  exit 2
fi
study=$1 shards=8 output=$(basename "$1" .toml).h5
shift
if [[ ${1:-} =~ ^[1-9][0-9]*$ ]]; then
  shards=$1
  shift
fi
options=() overrides=() force=()
while [[ $# -gt 0 ]]; do
  case $1 in
    -o | --output) output=${2:?-o needs a path} && shift ;;
    --output=*) output=${1#*=} ;;
    --force) force=(--force) ;;
    --set) overrides+=(--set "${2:?--set needs KEY=VALUE}") && shift ;;
    --set=*) overrides+=("$1") ;;
    *) options+=("$1") ;;
  esac
  shift
done

[[ -n ${REPRISE:-} || ! -x $jobs/../build/reprise ]] || REPRISE=$jobs/../build/reprise
export REPRISE=${REPRISE:-reprise}
"$REPRISE" check --resolved "$study" "${overrides[@]}" >/dev/null

parts=$output.parts
mkdir -p "$parts"
array=$(sbatch --parsable --ntasks=1 "${slurm[@]}" --array="0-$((shards - 1))" \
  "$jobs/mpi.sbatch" "$study" --shard "%a/$shards" -o "$parts/%a-of-$shards.h5" \
  "${overrides[@]}" "${options[@]}" "${force[@]}")
array=${array%%;*}

# After any ending, so that a failed shard gives a message and leaves no job waiting for ever.
merge=$(sbatch --parsable --job-name=reprise-merge "${slurm[@]}" --nodes=1 --ntasks=1 \
  --dependency="afterany:$array" --wrap="$(printf '%s ' "${REPRISE@Q}" merge \
    "${parts@Q}/*-of-$shards.h5" -o "${output@Q}" "${force[@]}")")
echo "Job $array runs $shards shards, and job ${merge%%;*} then merges them into $output."
