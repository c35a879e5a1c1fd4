"""Jobs that misbehave, in a module that a worker can import cheaply."""

import os
import re
import signal
import time

import gates


def pid(caller):
    return os.getpid()


def bug(caller):
    return 1 / 0


def endless(caller):
    gates.train("xor", recipe=gates.Recipe(steps=10**7), progress=caller.report, cancel=caller)


def stuck(caller):
    """Holds the interpreter, and never looks at its caller."""
    caller.report(gates.Progress("learning", 0))
    re.fullmatch("(a+)+b", "a" * 64)


def hoard(caller, size=2**28):
    held = b"x" * size
    time.sleep(60)
    return len(held)


def die(caller):
    os.kill(os.getpid(), signal.SIGKILL)
