import os
import subprocess
import unittest


def run_rollback(frames):
    """Its notices, and its peak memory in KiB."""
    command = [os.environ["TABULA_DEMO"], "rollback", "--frames", str(frames)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        notices = process.stderr.read()
        return notices, os.wait4(process.pid, 0)[2].ru_maxrss


class Endurance(unittest.TestCase):
    def test_rollback_stays_in_step_with_flat_memory(self):
        _, early = run_rollback(500)
        notices, late = run_rollback(10_000)
        self.assertRegex(notices, r"agree up to frame 10000, and replayed \d{4,} frames")
        self.assertLess(late, early + 512)


if __name__ == "__main__":
    unittest.main()
