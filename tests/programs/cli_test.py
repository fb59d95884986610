import sqlite3
import unittest
from contextlib import closing

from common import InFolder, demo, rows, tabula

JOIN = "SELECT count(*), avg(x) FROM position JOIN velocity USING (entity)"


class Sprites(InFolder):
    def test_sqlite_and_tabula_agree_on_a_save(self):
        save = self.folder / "a.db"
        live = rows(demo("sprites", "--entities", 5000, "--frames", 20, "--save", save, "-c", JOIN, "--format", "jsonl"))
        self.assertEqual(live[0][0], 5020)
        self.assertEqual(rows(tabula("sql", save, "-c", JOIN, "--format", "jsonl")), live)
        with closing(sqlite3.connect(save)) as file:
            count, average = file.execute(JOIN).fetchone()
            self.assertEqual(count, 5020)
            self.assertAlmostEqual(average, live[0][1], places=9)
            self.assertGreater(file.execute("SELECT count(*) FROM sprite WHERE red < 1").fetchone()[0], 20)


class Errors(InFolder):
    def check(self, done, status, words):
        self.assertEqual(done.returncode, status)
        self.assertIn(words, done.stderr)

    def test_bad_inputs(self):
        (self.folder / "notes.db").write_text("not a database\n" * 100)
        self.check(tabula("sql", self.folder / "none.db"), 1, "none.db: no such file")
        self.check(tabula("sql", self.folder / "notes.db"), 1, "notes.db: this is not a SQLite database")
        self.check(tabula("sql", self.folder), 1, "folder")
        self.check(demo("sprites", "--load", self.folder / "none.db"), 1, "no such file")

    def test_wrong_calls(self):
        self.check(tabula(), 2, "subcommand")
        self.check(tabula("sql", "--format", "xml"), 2, "xml")
        self.check(demo("chess"), 2, "chess")
        self.check(demo("sprites", "--frames", "-1"), 2, "whole number")

    def test_an_error_does_not_stop_later_statements(self):
        done = tabula("sql", "--format", "csv", stdin="SELECT 1 a;\nSELECT nope;\nSELECT 2 b")
        self.check(done, 1, 'line 2: no column "nope"')
        self.assertEqual(done.stdout, "a\n1\nb\n2\n")

    def test_an_input_is_never_overwritten(self):
        save = self.folder / "a.db"
        tabula("sql", "--save", save)
        self.check(tabula("sql", save, "--save", save), 2, "overwrite an input")


if __name__ == "__main__":
    unittest.main()
