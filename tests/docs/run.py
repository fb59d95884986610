"""Runs an example in an empty folder. It must succeed and print no error. Usage: PROGRAM"""
import os
import subprocess
import sys
import tempfile

with tempfile.TemporaryDirectory() as folder:
    done = subprocess.run([os.path.abspath(sys.argv[1])], cwd=folder, capture_output=True, text=True)
assert done.returncode == 0 and not done.stderr, done.stderr
