#!/usr/bin/env bash
# A one-node SLURM on loopback with two dummy GPUs, from Debian's slurmctld, slurmd, slurm-client
# and munge. All its files live in DIR.
#   slurm.sh start DIR    then put DIR/bin first on PATH and set SLURM_CONF=DIR/slurm.conf
#   slurm.sh stop DIR
set -euo pipefail

action=${1:?usage: slurm.sh start|stop DIR}
dir=$(realpath -m "${2:?usage: slurm.sh start|stop DIR}")
export SLURM_CONF=$dir/slurm.conf PATH=$PATH:/usr/sbin

free_port() {
    python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

configure() {
    mkdir -p "$dir"/{bin,state,spool}
    (umask 077 && head -c 1024 /dev/urandom >"$dir/munge.key")
    cat >"$SLURM_CONF" <<CONF
ClusterName=namesake
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$(free_port)
SlurmdPort=$(free_port)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$dir/munge.socket
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
SlurmctldLogFile=$dir/slurmctld.log
SlurmdLogFile=$dir/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
MinJobAge=7200
ReturnToService=2
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=64000 Gres=gpu:2
PartitionName=test Nodes=localhost Default=YES MaxTime=INFINITE State=UP
CONF
    printf 'Name=gpu File=%s\n' /dev/null /dev/zero >"$dir/gres.conf"
    # Snakemake's plugin strips SLURM_CONF from its inner srun, which would then search DNS.
    printf '#!/usr/bin/env bash\nSLURM_CONF=%q exec %q "$@"\n' "$SLURM_CONF" "$(command -v srun)" \
        >"$dir/bin/srun"
    chmod +x "$dir/bin/srun"
}

start() {
    configure
    munged --force --socket="$dir/munge.socket" --key-file="$dir/munge.key" \
        --pid-file="$dir/munged.pid" --log-file="$dir/munged.log" --seed-file="$dir/munged.seed"
    slurmctld
    slurmd -N localhost
    for _ in $(seq 60); do
        [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]] && return
        sleep 0.5
    done
    tail -n 20 "$dir"/*.log >&2
    stop
    exit 1
}

stop() {
    timeout 10 scancel --partition=test || true
    for daemon in slurmd slurmctld munged; do
        pid=$(cat "$dir/$daemon.pid" 2>/dev/null) || continue
        # A stale file's number may be another process's by now.
        [[ $(ps -o comm= -p "$pid") == "$daemon" ]] || continue
        kill "$pid"
        timeout 10 tail --pid="$pid" --sleep-interval=0.2 -f /dev/null || true
    done
}

case $action in
    start | stop) "$action" ;;
    *) echo "usage: slurm.sh start|stop DIR" >&2 && exit 2 ;;
esac
