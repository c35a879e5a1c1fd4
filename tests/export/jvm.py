"""Runs the JDK's programs, each as a process of its own with no Python in it."""

import os
import subprocess

from gates.backends.dl4j.jars import classpath


def run(*command, input=None):
    done = subprocess.run(list(map(str, command)), input=input, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout.splitlines()


def run_with_dl4j(source, *arguments, input=None):
    jars = os.pathsep.join(map(str, classpath()))
    return run("java", "-cp", jars, source, *arguments, input=input)
