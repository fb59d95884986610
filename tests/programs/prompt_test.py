"""Drives the prompt through a pseudo-terminal."""
import os
import pty
import select
import termios
import time
import unittest

from common import InFolder, listening

UP = "\x1b[A"


class Prompt(InFolder):
    def start(self, *arguments):
        self.pid, self.terminal = pty.fork()
        if self.pid == 0:
            os.chdir(self.folder)
            os.execve(os.environ["TABULA"], ["tabula", *arguments], {**os.environ, "HOME": str(self.folder), "TERM": "xterm"})
        self.addCleanup(os.close, self.terminal)
        self.seen = b""
        self.expect("tabula> ")

    def expect(self, text):
        while text.encode() not in self.seen:
            self.assertTrue(select.select([self.terminal], [], [], 60)[0], f"no {text!r} in {self.seen!r}")
            self.seen += os.read(self.terminal, 65536)
        self.seen = self.seen.split(text.encode(), 1)[1]

    def type(self, keys, *expected):
        # The editor prints its prompt just before it takes the terminal out of line mode.
        for _ in range(6000):
            if not termios.tcgetattr(self.terminal)[3] & termios.ICANON:
                break
            time.sleep(0.01)
        os.write(self.terminal, keys.encode())
        for text in expected:
            self.expect(text)

    def leave(self):
        self.type("\x04")
        self.assertTrue(os.WIFEXITED(os.waitpid(self.pid, 0)[1]))

    def test_a_session(self):
        self.start("sql")
        self.type("CREATE TABLE monster (name TEXT,\n", "...> ")
        self.type("strength INT);\n", "tabula> ")
        self.type("INSE\t INTO mon\t VALUES ('竜', 6 * 7);\n", "tabula> ")
        self.type("SELECT name, stre\t FROM monster;\n", "竜          42", "(1 row)", "tabula> ")
        self.type(UP + "\n", "(1 row)", "tabula> ")
        self.type(".t\t", ".tables  .timer", "tabula> ")
        self.type("imer on\n", "tabula> ")

        self.type("SELECT 'never\n", "...> ")
        self.type("\x03", "tabula> ")
        endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n"
        self.type(f"SELECT 5 * 5 AS first; {endless}) SELECT count(*) FROM n;\n", "25", " ms")
        os.write(self.terminal, b"\x03")
        self.expect("cancelled")
        self.expect("tabula> ")
        self.type(f"{endless} LIMIT 5000) SELECT i FROM n;\n", "(5000 rows, of which the first 200 are shown)", "tabula> ")

        (self.folder / "more.sql").write_text("SELECT strength + 1 FROM monster")
        self.type(".read more.sql\n", "43", "tabula> ")
        self.type(".save game.db\n", "tabula> ")
        self.type("SELECT 11 * 11;\n", "121", "tabula> ")
        self.leave()
        self.assertTrue((self.folder / "game.db").exists())

        self.start("sql")
        self.type(UP + "\n", "121", "tabula> ")
        self.leave()

    def test_ctrl_c_undoes_a_write_to_a_running_game(self):
        _, url = self.enterContext(listening("TABULA_DEMO", "sprites", "--entities", 2000))
        self.start("attach", url)
        endless = "SELECT count(a.x + b.x + c.x) FROM position a, position b, position c"
        self.type(f"SELECT 5 * 5; BEGIN; DELETE FROM sprite; {endless}; COMMIT;\n", "(1 row)")
        time.sleep(0.3)
        os.write(self.terminal, b"\x03")
        self.expect("nothing was changed")
        self.expect("tabula> ")
        self.type("SELECT count(*) FROM sprite;\n", "2020", "tabula> ")
        self.leave()


if __name__ == "__main__":
    unittest.main()
