"""A real one-node Slurm with two stand-in GPUs. Its network and mounts are its own, so it meets no other Slurm."""

import os
import re
import shutil
import socket
import stat
import subprocess
import time
from contextlib import ExitStack, contextmanager

PROGRAMS = ("slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare", "nsenter")
UNSHARE = ("unshare", "--net", "--mount")


def why_unavailable():
    if os.geteuid():
        return "a private Slurm needs root"
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        return f"{missing[0]} is missing: apt-get install slurmctld slurmd slurm-client munge iproute2"
    if subprocess.run([*UNSHARE, "true"], capture_output=True, check=False).returncode:
        return "this machine allows no private namespaces"
    return None


class Slurm:
    def __init__(self, pid, conf):
        self.enter = ("nsenter", f"--target={pid}", "--net", "--mount", "--wd=.", "env", f"SLURM_CONF={conf}")

    def ask(self, *command, check=True):
        return subprocess.run([*self.enter, *map(str, command)], capture_output=True, text=True, check=check).stdout

    def jobs(self):
        """Every job so far, in order of submission, with the fields that scontrol shows."""
        lines = self.ask("scontrol", "--oneliner", "show", "jobs").splitlines()
        return [dict(re.findall(r"(?:^| )([\w/:]+)=(\S*)", line)) for line in lines if line.startswith("JobId")]


@contextmanager
def private_slurm(folder):
    _configure(folder)
    with ExitStack() as running:

        def start(name, *command):
            with (folder / f"{name}.log").open("w") as log:
                process = subprocess.Popen(command, stdout=log, stderr=log)
            running.callback(process.wait)
            running.callback(process.terminate)
            return process.pid

        pid = start("namespaces", *UNSHARE, "sh", "-c", "echo ready; exec sleep infinity")
        _await(lambda: (folder / "namespaces.log").read_text() == "ready\n", folder)
        slurm = Slurm(pid, folder / "slurm.conf")
        slurm.ask("ip", "link", "set", "lo", "up")
        # The resolver ignores IPv4 on a host whose only address is 127.0.0.1.
        slurm.ask("ip", "address", "add", "127.0.1.1/8", "dev", "lo")
        # As at some sites, only SLURM_CONF leads to the configuration.
        slurm.ask("mount", "--types=tmpfs", "empty", "/etc/slurm")
        files = [f"--{name}={folder}/munge.{name}" for name in ("key-file", "socket", "pid-file", "seed-file")]
        start("munged", *slurm.enter, "munged", "--foreground", "--force", *files)
        _await((folder / "munge.socket").exists, folder)
        start("slurmctld", *slurm.enter, "slurmctld", "-D")
        start("slurmd", *slurm.enter, "slurmd", "-D")
        _await(lambda: "idle" in slurm.ask("sinfo", "--format=%t", check=False).split(), folder)
        try:
            yield slurm
        finally:
            slurm.ask("scancel", "--user=root")
            _await(lambda: not slurm.ask("squeue", "--noheader"), folder)


def _configure(folder):
    host = socket.gethostname().partition(".")[0]
    settings = {
        "ClusterName": "private",
        "SlurmctldHost": f"{host}(127.0.0.1)",
        "SlurmUser": "root",
        "AuthInfo": f"socket={folder}/munge.socket,cred_expire=30",  # a requeued job waits that long
        "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny",
        "StateSaveLocation": folder / "controller",
        "SlurmdSpoolDir": folder / "node",
        "SlurmctldPidFile": folder / "controller.pid",
        "SlurmdPidFile": folder / "node.pid",
        # Nothing here needs cgroups, which a container may not have.
        "ProctrackType": "proctrack/linuxproc",
        "TaskPlugin": "task/none",
        "MpiDefault": "none",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_CPU_Memory",
        "SchedulerParameters": "batch_sched_delay=0",
        "SlurmdParameters": "config_overrides",
        "PreemptType": "preempt/partition_prio",
        "PreemptMode": "CANCEL",
        "MinJobAge": 7200,
        "KillWait": 2,
        "GresTypes": "gpu",
        "NodeName": f"{host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=32000 Gres=gpu:mock-80gb:2",
    }
    lines = [f"{name}={value}" for name, value in settings.items()]
    lines += [f"PartitionName={name} Nodes=ALL State=UP" for name in ("plain", "accelerated")]
    lines += ["PartitionName=urgent Nodes=ALL State=UP PriorityTier=2"]
    (folder / "slurm.conf").write_text("\n".join(lines) + "\n")
    (folder / "gres.conf").write_text(f"Name=gpu Type=mock-80gb File={folder}/gpu[0-1]\n")
    for index, minor in enumerate((3, 5)):  # the null and zero devices
        os.mknod(folder / f"gpu{index}", stat.S_IFCHR | 0o666, os.makedev(1, minor))
    (folder / "munge.key-file").write_bytes(os.urandom(128))
    (folder / "munge.key-file").chmod(0o400)
    for name in ("controller", "node"):
        (folder / name).mkdir()


def _await(condition, folder):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "".join(path.read_text() for path in folder.glob("*.log"))
        time.sleep(0.1)
