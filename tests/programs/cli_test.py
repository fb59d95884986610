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


class Files(InFolder):
    def test_saves_are_merged_and_a_clash_is_named_or_updates(self):
        base, part, out = (self.folder / name for name in ("base.db", "part.db", "out.db"))
        schema = "CREATE TABLE door (entity, id INTEGER UNIQUE, open INTEGER, next ENTITY);"
        tabula("sql", "-c", schema + "SPAWN door(id = 1, open = 0)", "--save", base)
        tabula("sql", "-c", schema + "SPAWN door(id = 2, open = 1, next = 2); SPAWN door(id = 3, open = 1, next = 77)",
               "--save", part)
        doors = ("-c", "SELECT d.id, n.id FROM door d LEFT JOIN door n ON n.entity = d.next", "--format", "jsonl")
        done = tabula("sql", "--merge", part, base, *doors, "--save", out)
        self.assertEqual(rows(done), [[1, None], [2, 3], [3, None]])
        self.assertIn("point outside it, and are now NULL: 77", done.stderr)
        clash = tabula("sql", out, "--merge", part, *doors)
        self.assertEqual((clash.returncode, clash.stdout), (1, ""))
        self.assertRegex(clash.stderr, r"part\.db.*id = 2")
        self.assertEqual(rows(tabula("sql", out, "--merge", part, "--update", *doors)), rows(done))
        self.assertEqual(tabula("sql", base, "--merge", part, "--save", part).returncode, 2)

    def test_diff_names_cells_rows_and_columns(self):
        a, b = self.folder / "a.db", self.folder / "b.db"
        tabula("sql", "-c", "CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (1), (2)", "--save", a)
        tabula("sql", a, "-c", "UPDATE t SET n = 5 WHERE n = 1; DELETE FROM t WHERE n = 2; ALTER TABLE t ADD m", "--save", b)
        self.assertEqual(rows(tabula("diff", a, a, "--format", "jsonl")), [])
        self.assertEqual(rows(tabula("diff", a, b, "--format", "jsonl")), [
            ["tabula_columns", None, "t.m", None, "any"], ["tabula_keys", 2, "entity", 2, None],
            ["t", 1, "n", 1, 5], ["t", 2, "entity", 2, None], ["t", 2, "n", 2, None]])
        self.assertIn("--limit", tabula("diff", a, b, "--limit", 1).stderr)

    def test_a_sheet_fills_a_declared_table_and_comes_out_without_formulas(self):
        (self.folder / "schema.sql").write_text("CREATE TABLE item (name TEXT, unit_cost REAL);", encoding="utf-16")
        (self.folder / "item.csv").write_text("Name;Unit cost\n=1+1;1,234\n")
        inputs = "sql", self.folder / "schema.sql", self.folder / "item.csv", "-c", "SELECT * FROM item", "--format", "csv"
        self.assertIn("item.csv: line 2", tabula(*inputs).stderr)
        self.assertEqual(tabula(*inputs, "--decimal-mark", ",").stdout, "name,unit_cost\n'=1+1,1.234\n")

    def test_gen_names_what_it_cannot_write(self):
        schema = self.folder / "schema.sql"
        for text, words in ("CREATE TABLE t (class INT)", '"class"'), ("CREATE TABLE t (x)", '"x"'), ("\nCREAT", "line 2"):
            schema.write_text(text)
            done = tabula("gen", schema)
            self.assertEqual((done.returncode, done.stdout), (1, ""))
            self.assertIn(words, done.stderr)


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

    def test_a_script_ends_at_its_first_error(self):
        (self.folder / "dump.sql").write_text("SELECT first;\nSELECT nope;")
        done = tabula("sql", self.folder / "dump.sql")
        self.check(done, 1, 'no column "first"')
        self.assertNotIn("nope", done.stderr)

    def test_what_a_save_cannot_hold_is_named(self):
        self.check(tabula("sql", "-c", "CREATE CONTENT TABLE t (a)", "--save", self.folder / "a.db"), 0, "not in the save")
        self.check(tabula("inspect", self.folder / "a.db", "--save", self.folder / "no/b.db"), 1, "no such folder")

    def test_an_input_is_never_overwritten(self):
        save = self.folder / "a.db"
        tabula("sql", "--save", save)
        self.check(tabula("sql", save, "--save", save), 2, "overwrite an input")


if __name__ == "__main__":
    unittest.main()
