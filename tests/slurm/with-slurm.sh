#!/usr/bin/env bash
# Runs a command beside a one-node Slurm that has its own network namespace and claims 64 CPUs.
# Usage, as root: tests/slurm/with-slurm.sh COMMAND...
set -eu
[[ -n ${WITH_SLURM_INSIDE:-} ]] || WITH_SLURM_INSIDE=1 exec unshare -n "$0" "$@"

ip link set lo up
ip addr add 127.0.0.2/8 dev lo # Slurm's getaddrinfo fails with 127.0.0.1 alone
dir=$(mktemp -d) host=$(hostname -s)
chmod 755 "$dir"
mkdir "$dir/state" "$dir/spool"
export SLURM_CONF=$dir/slurm.conf OMPI_MCA_oob_tcp_if_include=lo
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$dir/munge.sock
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
SlurmctldLogFile=$dir/slurmctld.log
SlurmdLogFile=$dir/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
ReturnToService=2
MailProg=/bin/true
KillWait=5
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=$host NodeAddr=127.0.0.1 CPUs=64 State=UNKNOWN
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
PartitionName=debug Nodes=ALL Default=YES MaxTime=INFINITE State=UP GraceTime=60
PartitionName=urgent Nodes=ALL MaxTime=INFINITE State=UP PriorityTier=2
CONF

finish() {
  scancel --user=root || true
  cat "$dir"/*.pid | xargs kill
  rm -rf "$dir" 2>/dev/null || true
}
trap finish EXIT
mungekey -c -k "$dir/munge.key"
munged --key-file="$dir/munge.key" --socket="$dir/munge.sock" --pid-file="$dir/munged.pid" \
  --log-file="$dir/munged.log" --seed-file="$dir/munged.seed"
slurmctld -c
slurmd
for _ in $(seq 150); do
  [[ $(timeout 1 sinfo -h -o %t) == idle ]] && break
  sleep .2
done
"$@"
