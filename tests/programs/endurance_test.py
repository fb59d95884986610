import os
import subprocess
import unittest


def run_game(game, frames, *options):
    """Its notices, and its peak memory in KiB."""
    command = [os.environ["TABULA_DEMO"], game, "--frames", str(frames), *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        notices = process.stderr.read()
        return notices, os.wait4(process.pid, 0)[2].ru_maxrss


class Endurance(unittest.TestCase):
    def test_rollback_stays_in_step_with_flat_memory(self):
        _, early = run_game("rollback", 500)
        notices, late = run_game("rollback", 10_000)
        self.assertRegex(notices, r"agree up to frame 10000, and replayed \d{4,} frames")
        self.assertLess(late, early + 512)

    def test_colony_streams_its_map_with_flat_memory(self):
        _, early = run_game("colony", 200, "--camera", "1")
        notices, late = run_game("colony", 1001, "--camera", "1")
        self.assertIn("after 1000 crossings", notices)
        self.assertLess(late, early + 1024)


if __name__ == "__main__":
    unittest.main()
