"""Drives the demo's window and its panel with a real mouse and keyboard, on a screen of its own."""
import os
import shutil
import subprocess
import sys
import time
import unittest

from common import SKIPPED, demo, listening, rows, run, tabula

PAUSE, STEP, LINE = (850, 36), (905, 36), (1000, 82)


class Window(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        screen = cls.enterClassContext(subprocess.Popen(["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x720x24"],
                                                        stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True))
        cls.addClassCleanup(screen.terminate)
        os.environ.update(DISPLAY=":" + screen.stdout.readline().strip(), SDL_VIDEODRIVER="x11", SDL_RENDER_DRIVER="software",
                          SDL_FRAMEBUFFER_ACCELERATION="0")

    def ask(self, sql):
        done = tabula("attach", self.url, "-c", sql, "--format", "jsonl")
        return rows(done) if done.returncode == 0 else None

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)

    def act(self, *actions):
        """Each answer from the game means that it has drawn a frame."""
        for action in actions:
            self.assertEqual(run("xdotool", *action).returncode, 0)
            for _ in range(3):
                self.ask("SELECT 1")

    def click(self, place):
        self.act(["mousemove", *place], ["mousemove_relative", 1, 0], ["mousedown", 1], ["mouseup", 1])

    def last_frame(self):
        return self.ask("SELECT max(frame) FROM tabula_frames WHERE checksum NOT NULL")[0][0]

    def test_the_panel_pauses_steps_and_runs_what_is_typed(self):
        with listening("TABULA_DEMO", "turrets", "--window") as (_, self.url):
            self.until(lambda: self.last_frame() > 2)
            self.act(["search", "--name", "turrets", "windowfocus"])
            self.click(PAUSE)
            paused_at = self.last_frame()
            self.click(STEP)
            self.until(lambda: self.last_frame() == paused_at + 1)
            self.click(LINE)
            self.act(["type", "--delay", 30, "update battle set killed = 777"], ["keydown", "Return"], ["keyup", "Return"])
            self.until(lambda: self.ask("SELECT killed FROM battle") == [[777]])
            frame, system, _, killed = self.ask(".why battle.killed")[-1]
            self.assertEqual((frame, system, killed), (paused_at + 2, "console", 777))

    def test_a_window_changes_no_game(self):
        for game in "turrets", "colony", "sprites":
            plain, drawn = (demo(game, "--entities", 30, "--frames", 5, *window) for window in ([], ["--window"]))
            self.assertEqual((drawn.returncode, drawn.stdout), (0, plain.stdout), drawn.stderr)


if __name__ == "__main__":
    if not shutil.which("Xvfb") or not shutil.which("xdotool"):
        print("skipped: Xvfb or xdotool is missing")
        sys.exit(SKIPPED)
    unittest.main()
