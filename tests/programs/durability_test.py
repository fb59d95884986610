"""Whatever happens to a save, the file holds the old world or the new one. A recording always opens."""
import os
import random
import resource
import shutil
import sqlite3
import subprocess
import time
import unittest
from contextlib import closing

from common import InFolder, demo, rows, tabula

COUNT = "SELECT count(*), min(n), max(n) FROM t"


def fill(count, value):
    return f"""CREATE TABLE t (n INTEGER, pad TEXT);
        WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < {count})
        INSERT INTO t SELECT {value}, 'some padding' FROM r"""


class Durability(InFolder):
    def setUp(self):
        """Makes folders in which a.db holds 3000 rows of 1, or is absent."""
        super().setUp()
        self.states = [self.folder / name for name in ("absent", "clean", "journal", "wal")]
        for state in self.states:
            state.mkdir()
        _, clean, journal, wal = self.states
        tabula("sql", "-c", fill(3000, 1), "--save", clean / "a.db")
        editing = self.folder / "editing.db"
        shutil.copy(clean / "a.db", editing)
        with closing(sqlite3.connect(editing, isolation_level=None)) as editor:
            # The small cache spills the uncommitted rows into the file.
            editor.executescript("PRAGMA cache_size = 1; BEGIN; UPDATE t SET n = -1")
            for suffix in "", "-journal":
                shutil.copy(f"{editing}{suffix}", journal / f"a.db{suffix}")
            editor.executescript("UPDATE t SET n = -2; PRAGMA journal_mode = WAL; UPDATE t SET n = 1")
            for suffix in "", "-wal":
                shutil.copy(f"{editing}{suffix}", wal / f"a.db{suffix}")
        self.assertNotEqual((journal / "a.db").read_bytes(), (clean / "a.db").read_bytes())
        self.work = self.folder / "work"

    def start(self, state, count, **options):
        shutil.rmtree(self.work, ignore_errors=True)
        shutil.copytree(state, self.work)
        command = [os.environ["TABULA"], "sql", "-c", fill(count, 2) + "; SELECT 1", "--save", self.work / "a.db"]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)

    def outcome(self, state, count):
        if state.name == "absent" and not (self.work / "a.db").exists():
            return "old"
        done = tabula("sql", self.work / "a.db", "-c", COUNT, "--format", "jsonl")
        if rows(done) == [[3000, 1, 1]]:
            return "old"
        self.assertEqual((rows(done), done.stderr), ([[count, 2, 2]], ""))
        return "new"

    def test_every_file_operation_fails_in_turn(self):
        for state in self.states:
            for kind in "once", "full", "crash":
                seen = set()
                for at in range(1000):
                    faults = {"LD_PRELOAD": os.environ["FAULTS"], "FAULT_AT": str(at), "FAULT_KIND": kind}
                    saving = self.start(state, 500, env=os.environ | faults)
                    errors = saving.communicate()[1]
                    with self.subTest(state=state.name, kind=kind, at=at, errors=errors):
                        outcome = self.outcome(state, 500)
                        seen.add(outcome)
                        self.assertIn(saving.returncode, (0, 1, 9))
                        self.assertEqual("cannot save" in errors, saving.returncode == 1)
                        self.assertTrue(outcome == "new" or saving.returncode != 0)
                        self.assertTrue(kind == "crash" or not list(self.work.glob("*.tmp")))
                    if "fault" not in errors:
                        break
                self.assertGreater(at, 25)
                self.assertEqual(seen, {"old", "new"})

    def test_two_hundred_kills_at_random(self):
        chance = random.Random(1)
        count = 30000
        with self.start(self.states[1], count) as saving:
            saving.stdout.readline()
            began = time.monotonic()
        length = time.monotonic() - began
        killed = 0
        for attempt in range(2000):
            state = self.states[attempt % 4]
            with self.start(state, count) as saving:
                saving.stdout.readline()
                time.sleep(chance.uniform(0, length))
                saving.kill()
            self.outcome(state, count)
            killed += saving.returncode != 0
            if killed == 200:
                return
        self.fail(f"only {killed} saves were killed before they ended")

    def test_the_next_save_takes_over_a_dead_one_s_file(self):
        self.start(self.states[1], 500, env=os.environ | {
            "LD_PRELOAD": os.environ["FAULTS"], "FAULT_AT": "12", "FAULT_KIND": "crash"}).communicate()
        self.assertEqual(len(list(self.work.iterdir())), 2)
        self.assertEqual(tabula("sql", "--save", self.work / "a.db").returncode, 0)
        self.assertEqual(len(list(self.work.iterdir())), 1)


class SmallFiles(InFolder):
    def refusal(self, path):
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
        done = subprocess.run([os.environ["TABULA"], "sql", path, "-c", ""], preexec_fn=cap, capture_output=True, text=True)
        self.assertEqual(done.returncode, 1, done.stderr)
        return done.stderr

    def test_huge_claims_are_refused_within_a_gigabyte(self):
        many = "WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < 60000)"
        edits = {
            "INSERT INTO t VALUES (4000000000, 1, '')": "max_entities",
            "UPDATE tabula_pages SET page = 2000000": "max_entities",
            f"{many} INSERT INTO t SELECT (1 << 32) + i * 1024 + 1, 1, '' FROM r": "claims more",
            f"{many} INSERT INTO tabula_pages SELECT i, i, x'01000000' FROM r": "claims more",
            f"{many} INSERT INTO t SELECT i + 1, 1, '' FROM r; ALTER TABLE t ADD big DEFAULT '{'x' * 99999}'": "claims more",
            "ALTER TABLE t ADD big AS (zeroblob(900000000))": "too big",
        }
        save = self.folder / "a.db"
        for edit, words in edits.items():
            tabula("sql", "-c", fill(1, 1), "--save", save)
            with closing(sqlite3.connect(save)) as editor:
                editor.executescript(edit)
            self.assertIn(words, self.refusal(save))
        wide = self.folder / "wide.csv"
        wide.write_text(",".join(f"c{i}" for i in range(1999)) + "\n" + "x\n" * 100000)
        self.assertIn("claims more", self.refusal(wide))


class Recordings(InFolder):
    def kill_and_open(self, seed):
        file = self.folder / f"{seed}.rec"
        with subprocess.Popen([os.environ["TABULA_DEMO"], "sprites", "--entities", "100000", "--record", file],
                              stderr=subprocess.DEVNULL) as game:
            while not file.exists() and game.poll() is None:
                time.sleep(0.002)
            time.sleep(random.Random(seed).uniform(0, 0.12))
            game.kill()
        last = "SELECT frame, checksum FROM tabula_frames ORDER BY frame DESC LIMIT 1"
        [found] = rows(tabula("sql", file, "--format", "jsonl", "-c", last))
        was_writing = any(self.folder.glob("*-journal"))
        for each in self.folder.iterdir():
            each.unlink()
        return tuple(found), was_writing

    def test_a_game_that_is_killed_leaves_a_recording_that_opens(self):
        outcomes = [self.kill_and_open(seed) for seed in range(100)]
        print(sum(was_writing for _, was_writing in outcomes), "of the kills came during a write")
        frame, checksum = max(found for found, _ in outcomes)
        self.assertEqual(demo("sprites", "--entities", 100000, "--frames", frame).stdout.split()[-1], checksum)


if __name__ == "__main__":
    unittest.main()
