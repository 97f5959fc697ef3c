"""Usage: starve-thread.py PID NAME. Stops one thread of a process half of the time, as a starved host does, until killed."""
import ctypes
import glob
import os
import sys
import time

DETACH, SEIZE, INTERRUPT = 17, 0x4206, 0x4207
ANY_CHILD_KIND = 0x40000000
libc = ctypes.CDLL(None, use_errno=True)
pid, name = sys.argv[1:]
thread = next(int(path.split("/")[4]) for path in glob.glob(f"/proc/{pid}/task/*/comm") if open(path).read().startswith(name))


def trace(request, signal=0):
    if libc.ptrace(request, thread, None, ctypes.c_void_p(signal)) != 0:
        raise OSError(ctypes.get_errno(), "ptrace")


while True:
    trace(SEIZE)
    trace(INTERRUPT)
    status = os.waitpid(thread, ANY_CHILD_KIND)[1]
    time.sleep(0.4)
    # A signal that it stopped for is its own, and goes back to it.
    trace(DETACH, 0 if status >> 16 else os.WSTOPSIG(status))
    time.sleep(0.4)
