"""Runs the programs, whose paths the build passes in the environment."""
import json
import os
import subprocess
import sys
import tempfile
import unittest
from contextlib import contextmanager
from pathlib import Path

SHARED = Path(__file__).resolve().parents[3] / "shared"
SKIPPED = 77


def run(*command, stdin=""):
    return subprocess.run([str(part) for part in command], input=stdin, capture_output=True, text=True, timeout=600)


def tabula(*args, stdin=""):
    return run(os.environ["TABULA"], *args, stdin=stdin)


def demo(*args):
    return run(os.environ["TABULA_DEMO"], *args)


def rows(done):
    """The rows of the first statement, from --format jsonl."""
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout.splitlines()[0])["rows"]


def need_shared():
    if not SHARED.is_dir():
        print("skipped: there is no folder of shared data beside the project")
        sys.exit(SKIPPED)


@contextmanager
def listening(program, *args, port=0):
    """Runs a program that serves on a loopback port of its own, and gives its process and URL."""
    with subprocess.Popen([os.environ[program], *map(str, args), "--listen", str(port)], stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield process, process.stdout.readline().removeprefix("listening ").strip()
        finally:
            process.terminate()
            process.communicate()


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
