import os
import signal
import subprocess
import time
import unittest

from common import InFolder, listening, rows, tabula

POSITION = "SELECT x, y FROM position WHERE entity = 1"


def heed_ctrl_c():
    """A job in a shell's background starts with it ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Attach(InFolder):
    def setUp(self):
        super().setUp()
        self.game, self.url = self.enterContext(listening("TABULA_DEMO", "sprites", "--entities", 2000))

    def attach(self, text):
        return tabula("attach", self.url, "-c", text, "--format", "jsonl")

    def test_reads_and_writes_a_running_game(self):
        self.assertEqual(rows(self.attach("SELECT count(*) FROM sprite")), [[2020]])
        self.assertNotEqual(rows(self.attach(POSITION)), rows(self.attach(POSITION)))
        self.attach("BEGIN; UPDATE velocity SET dx = 0, dy = 0; UPDATE position SET x = 70, y = 40 WHERE entity = 1; COMMIT")
        self.assertEqual(rows(self.attach(POSITION)), [[70, 40]])
        self.assertIn(["position", "x", 70], rows(self.attach(".entity 1")))
        self.assertIn("no COMMIT", self.attach("BEGIN; DELETE FROM sprite").stderr)
        done = self.attach("SELECT nope; SELECT count(*) FROM sprite")
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout, r'(?s)^\{"error":"no column.*\[\[2020\]\]')

    def test_pauses_and_steps(self):
        lines = self.attach(f".pause\n{POSITION}; {POSITION};\n.step\n{POSITION}; {POSITION};\n.resume").stdout.splitlines()
        self.assertEqual((lines[0], lines[2]), (lines[1], lines[3]))
        self.assertNotEqual(lines[1], lines[2])

    def test_watches_until_the_game_has_gone(self):
        command = [os.environ["TABULA"], "attach", self.url, "-c", f".watch 0.05 {POSITION}", "--format", "csv"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as watching:
            lines = [watching.stdout.readline() for _ in range(4)]
            self.assertNotEqual(lines[1], lines[3])
            self.game.kill()
            self.assertIn("the game has gone", watching.communicate()[1])
        self.assertEqual(watching.returncode, 1)
        self.assertIn("no game is running", self.attach("SELECT 1").stderr)

    def test_ctrl_c_says_what_became_of_a_write_and_ends_the_script(self):
        endless = "SELECT count(a.x + b.x + c.x) FROM position a, position b, position c"
        script = f"SELECT 1; BEGIN; DELETE FROM sprite; {endless}; COMMIT; DELETE FROM sprite"
        with subprocess.Popen([os.environ["TABULA"], "attach", self.url, "-c", script], stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c) as attached:
            attached.stdout.readline()
            time.sleep(0.3)
            attached.send_signal(signal.SIGINT)
            self.assertIn("nothing was changed", attached.communicate()[1])
        self.assertEqual(attached.returncode, -signal.SIGINT)
        self.assertEqual(rows(self.attach("SELECT count(*) FROM sprite")), [[2020]])

    def test_a_wrong_url(self):
        self.assertIn("token", tabula("attach", self.url + "0", "-c", "SELECT 1").stderr)
        self.assertEqual(tabula("attach", "localhost").returncode, 2)

    def test_inspect_saves_its_edits_elsewhere(self):
        sheet, save = self.folder / "t.csv", self.folder / "a.db"
        sheet.write_text("n\n1\n")
        with listening("TABULA", "inspect", sheet) as (_, self.url):
            self.assertIn("does not allow writes", self.attach("UPDATE t SET n = 2").stdout)
        with listening("TABULA", "inspect", sheet, "--save", save) as (server, self.url):
            self.attach("UPDATE t SET n = 2")
            server.send_signal(signal.SIGINT)
            self.assertEqual(server.wait(), 0)
        self.assertEqual(rows(tabula("sql", save, "-c", "SELECT n FROM t", "--format", "jsonl")), [[2]])


if __name__ == "__main__":
    unittest.main()
