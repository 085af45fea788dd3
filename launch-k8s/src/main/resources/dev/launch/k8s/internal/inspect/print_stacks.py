# Halts this container's Python processes, says so, and after a line of input has each print its stack.
# With PYTHONFAULTHANDLER, a process does that on SIGABRT. It takes no privilege.
# It imports only what is built into Python, since the working directory may hide any other module.
import _signal as signal
import os
import sys
import time

LAUNCHERS = ("/torchrun ", "torch.distributed.", "/accelerate launch", "/accelerate-launch", "accelerate.commands.",
             "/deepspeed ", "deepspeed.launcher.")
HELPERS = ("resource_tracker", "compile_worker", "/wandb/", "-m wandb")
PF_SIGNALED = 0x400


def read(pid, name):
    try:
        with open("/proc/%d/%s" % (pid, name), "rb") as file:
            return file.read().decode("latin-1")
    except OSError:
        return ""


def append(pid, name, text):
    try:
        file = os.open("/proc/%d/%s" % (pid, name), os.O_WRONLY | os.O_APPEND | os.O_NONBLOCK)
        os.write(file, text.encode())
        os.close(file)
    except OSError:
        pass


def send(pid, number):
    try:
        os.kill(pid, number)
    except OSError:
        pass


def status(pid, field):
    return (read(pid, "status").partition("\n" + field + ":")[2].split() or ["0"])[0]


def rank_of(pid):
    env = dict(entry.partition("=")[::2] for entry in read(pid, "environ").split("\0"))
    numbers = {name: int(value) for name, value in env.items() if value.isdecimal()}
    for name in ("OMPI_COMM_WORLD_RANK", "RANK"):
        if name in numbers:
            return numbers[name]
    # Lightning tells its processes only their place on the node.
    if "NODE_RANK" in numbers or "LOCAL_RANK" in numbers:
        return numbers.get("NODE_RANK", 0) * numbers.get("PET_NPROC_PER_NODE", 1) + numbers.get("LOCAL_RANK", 0)
    return ""


# This flag shows as soon as the stack is printed, and long before the process has gone.
def is_dying(pid):
    fields = read(pid, "stat").rpartition(")")[2].split()
    return not fields or int(fields[6]) & PF_SIGNALED


# Stacks that are printed at once would be mixed up, so each is waited for. That must be quick,
# since torchrun ends the other workers when it notices the first.
def print_stack(pid):
    append(pid, "fd/2", headings[pid])
    send(pid, signal.SIGABRT)
    send(pid, signal.SIGCONT)
    deadline = time.monotonic() + 1
    while not is_dying(pid) and time.monotonic() < deadline:
        time.sleep(0.001)


ranks, launchers = [], set()
for pid in sorted(int(name) for name in os.listdir("/proc") if name.isdecimal()):
    start = " ".join(read(pid, "cmdline").split("\0")[:3]) + " "
    if pid == os.getpid() or "/python" not in read(pid, "maps").partition("\n")[0] or any(word in start for word in HELPERS):
        continue
    if any(word in start for word in LAUNCHERS):
        launchers |= {pid, int(status(pid, "PPid"))} - {0}
    # A process that does not catch SIGABRT would only die of it.
    elif int(status(pid, "SigCgt"), 16) >> (signal.SIGABRT - 1) & 1:
        ranks.append(pid)
ranks = [pid for pid in ranks if pid not in launchers]
headings = {pid: "\nlaunch-stack: rank=%s pid=%d parent=%s\n" % (rank_of(pid), pid, status(pid, "PPid")) for pid in ranks}

halted = list(launchers) + ranks if ranks else []
for pid in halted:
    send(pid, signal.SIGSTOP)
for pid in ranks:
    # Keeps its memory out of a core dump.
    append(pid, "coredump_filter", "0")
# Process 1 can be neither halted nor ended from here, so it prints while its peers still live.
if 1 in ranks:
    ranks.remove(1)
    print_stack(1)
print("halted", flush=True)
sys.stdin.readline()
for pid in ranks:
    print_stack(pid)
for pid in halted:
    send(pid, signal.SIGCONT)
