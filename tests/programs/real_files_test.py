import csv
import json
import re
import sqlite3
import unittest
from contextlib import closing

from common import SHARED, InFolder, need_shared, rows, run, tabula

CHINOOK = SHARED / "data/chinook/Chinook_Sqlite.sqlite"
TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
SAVED_GAME = SHARED / "data/unknown-horizons/traderoute.sqlite"


def ask_sqlite(path, sql):
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as file:
        return [[{"hex": cell.hex()} if isinstance(cell, bytes) else cell for cell in row] for row in file.execute(sql)]


def as_type_of(value, cell):
    if isinstance(value, str):
        return cell
    if not cell:
        return None
    assert not re.match(r"0\d|\d+E\d", cell), f"{cell} became {value}"
    return {"TRUE": 1, "FALSE": 0}[cell] if cell.isalpha() else float(cell)


class RealFiles(InFolder):
    def test_a_join_of_three_tables(self):
        sql = """SELECT Artist.Name, count(*) AS tracks, max(Milliseconds) FROM Artist JOIN Album USING (ArtistId)
                 JOIN Track ON Track.AlbumId = Album.AlbumId GROUP BY Artist.Name ORDER BY tracks DESC, 1"""
        self.assertEqual(rows(tabula("sql", CHINOOK, "-c", sql, "--format", "jsonl")), ask_sqlite(CHINOOK, sql))

    def test_the_script_gives_the_tables_of_the_file(self):
        tables = [name for (name,) in ask_sqlite(CHINOOK, TABLES)]
        sql = "".join(f"SELECT * FROM {table} ORDER BY 1, 2;" for table in tables)
        from_script = tabula("sql", CHINOOK.with_suffix(".sql"), "-c", sql, "--format", "jsonl")
        self.assertEqual(from_script.returncode, 0, from_script.stderr)
        self.assertEqual(len(from_script.stdout.splitlines()), 11)
        self.assertEqual(from_script.stdout, tabula("sql", CHINOOK, "-c", sql, "--format", "jsonl").stdout)

    def test_every_value_survives_an_import_and_a_save(self):
        for source, path in (CHINOOK, CHINOOK), (CHINOOK.with_suffix(".sql"), CHINOOK), (SAVED_GAME, SAVED_GAME):
            save = self.folder / "a.db"
            self.assertEqual(tabula("sql", source, "--save", save).returncode, 0)
            for (table,) in ask_sqlite(path, TABLES):
                sql = f'SELECT * FROM "{table}"'
                got = rows(tabula("sql", save, "-c", sql, "--format", "jsonl"))
                self.assertEqual(repr(got), repr(ask_sqlite(path, sql + " NOT INDEXED")), table)

    def test_dumps_go_both_ways(self):
        for path in CHINOOK, SAVED_GAME:
            tables = [name for (name,) in ask_sqlite(path, TABLES)]
            wanted = [sorted(map(repr, ask_sqlite(path, f'SELECT * FROM "{table}"'))) for table in tables]
            theirs, ours, copy = self.folder / "theirs.sql", self.folder / "ours.sql", self.folder / path.name
            theirs.write_text(run("sqlite3", f"{path.as_uri()}?immutable=1", ".dump").stdout)
            ours.write_text(tabula("sql", path, "-c", ".dump").stdout)
            for dump in theirs, ours:
                done = tabula("sql", dump, "--format", "jsonl", stdin="".join(f'SELECT * FROM "{table}";' for table in tables))
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertEqual([sorted(map(repr, json.loads(line)["rows"])) for line in done.stdout.splitlines()], wanted)
            self.assertEqual(tabula("sql", ours, "-c", ".dump").stdout, ours.read_text())
            self.assertEqual(run("sqlite3", "-bail", copy, stdin=ours.read_text()).stderr, "")
            self.assertEqual([sorted(map(repr, ask_sqlite(copy, f'SELECT * FROM "{table}"'))) for table in tables], wanted)

    def test_the_small_files_that_game_makers_have(self):
        folder = SHARED / "faults/files"
        for script in folder.glob("*.sql"):
            with closing(sqlite3.connect(":memory:")) as oracle:
                setup, last = script.read_text().strip().rsplit("\n", 1)
                oracle.executescript("PRAGMA foreign_keys = ON;" + setup)
                self.assertEqual(rows(tabula("sql", script, "-c", last, "--format", "jsonl")), list(map(list, oracle.execute(last))))
        for sheet in folder.glob("*.csv"):
            options = ["--loose"] + ["--no-header"] * (sheet.stem == "no_header")
            lines = [re.split("[;,]", line) for line in sheet.read_text().split("\n") if line][sheet.stem != "no_header":]
            got = rows(tabula("sql", sheet, *options, "-c", f"SELECT * FROM {sheet.stem}", "--format", "jsonl"))
            self.assertEqual([list(filter(None, row)) for row in got], [list(filter(None, row)) for row in lines])

    def test_every_cell_of_every_sheet_survives_an_import_and_a_save(self):
        sheets = sorted(SHARED.glob("data/**/*.csv"))
        self.assertEqual(len(sheets), 12)
        save = self.folder / "sheets.db"
        self.assertEqual(tabula("sql", *sheets, "--save", save).returncode, 0)
        for path in sheets:
            with path.open(newline="", encoding="utf-8") as file:
                header, *expected = csv.reader(file)
            result = json.loads(tabula("sql", save, "-c", f"SELECT * FROM {path.stem}", "--format", "jsonl").stdout)
            self.assertEqual((result["columns"], len(result["rows"])), (header, len(expected)))
            for values, cells in zip(result["rows"], expected):
                self.assertEqual(values, [as_type_of(value, cell) for value, cell in zip(values, cells, strict=True)])


if __name__ == "__main__":
    need_shared()
    unittest.main()
