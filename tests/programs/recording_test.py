"""The demos record themselves, and the programs read their recordings."""
import os
import random
import re
import resource
import subprocess
import unittest
from pathlib import Path

from common import InFolder, demo, listening, rows, tabula

GAMES = {"sprites": ["--entities", 300], "turrets": [], "colony": ["--entities", 12, "--camera", 7], "vehicles": ["--entities", 9],
         "rollback": ["--entities", 20], "blocks": ["--moves", "aRRD-UbL!-cDD" * 4]}
FRAMES = 40


def ask(source, sql, command="sql"):
    return rows(tabula(command, source, "-c", sql, "--format", "jsonl"))


def checksum_of(done):
    assert done.returncode == 0, done.stderr
    return done.stdout.split()[-1]


class Recordings(InFolder):
    def setUp(self):
        super().setUp()
        self.file = self.folder / "game.rec"

    def test_a_recorded_frame_has_the_checksum_that_the_game_had_then(self):
        for game, options in GAMES.items():
            with self.subTest(game):
                checksum_of(demo(game, *options, "--frames", FRAMES, "--threads", 2, "--record", self.file))
                noted = dict(ask(self.file, "SELECT frame, checksum FROM tabula_frames"))
                self.assertEqual(list(noted), list(range(FRAMES + 1)))
                for frame in random.Random(game).sample(range(FRAMES + 1), 3):
                    loaded = checksum_of(demo(game, "--load", self.file, "--from-frame", frame, "--frames", 0))
                    self.assertEqual(loaded, noted[frame])
                    if game != "colony":  # whose camera brings its chunks back at the end
                        self.assertEqual(loaded, checksum_of(demo(game, *options, "--frames", frame)))

    def test_a_game_plays_on_from_a_recorded_frame(self):
        for game in "turrets", "colony":
            last = checksum_of(demo(game, "--entities", 12, "--frames", FRAMES, "--record", self.file))
            self.assertEqual(checksum_of(demo(game, "--load", self.file, "--from-frame", 25, "--frames", FRAMES - 25)), last)
        self.assertIn("goes from 0 to 40", demo("colony", "--load", self.file, "--from-frame", 41).stderr)

    def test_diff_names_the_frame_the_system_and_the_cell_of_a_desync(self):
        other = self.folder / "game-peer2.rec"
        self.assertIn("disagree at frame 40", demo("rollback", "--desync", 40, "--frames", 60, "--record", self.file).stderr)
        [[*place, ours, theirs]] = rows(tabula("diff", self.file, other, "--format", "jsonl"))
        self.assertEqual((place, theirs - ours), ([40, "desync", "weapon", 1025, "reload"], 1))
        self.assertEqual(rows(tabula("diff", other, self.file, "--format", "jsonl")), [[*place, theirs, ours]])
        checksum_of(demo("rollback", "--frames", 30, "--record", self.file))
        self.assertIn("they agree", tabula("diff", self.file, other).stderr)
        checksum_of(demo("rollback", "--frames", 1, "--seed", 2, "--record", self.folder / "third.rec"))
        self.assertEqual(rows(tabula("diff", self.file, self.folder / "third.rec", "--format", "jsonl"))[0][:2], [0, None])

    def test_the_hunt_in_the_manual_goes_as_it_says(self):
        page = (Path(__file__).resolve().parents[2] / "docs/hunting.md").read_text()
        checksum_of(demo("turrets", "--frames", 600, "--record", self.file))
        shown = re.findall(r"^```console\ntabula> (.*?)\n(.*?)^```", page, re.S | re.M)
        self.assertEqual(len(shown), 5)
        for typed, printed in shown:
            self.assertEqual(tabula("sql", self.file, "-c", typed).stdout, printed)
        with listening("TABULA_DEMO", "turrets", "--load", self.file, "--from-frame", 107, "--record", self.folder / "b") as (_, url):
            self.assertEqual(ask(url, ".break SELECT 1 FROM health WHERE hp < 0\n.resume", "attach"), [[1, 108, "react", None]])
        self.assertIn("agree in every frame that both have, from 107 to 108", tabula("diff", self.file, self.folder / "b").stderr)

    def test_a_demo_overwrites_no_recording_that_it_reads_and_loads_only_its_own(self):
        checksum_of(demo("turrets", "--frames", 3, "--record", self.file))
        for first, second in ("--load", "--record"), ("--load", "--save"), ("--record", "--save"):
            self.assertNotEqual(demo("turrets", "--frames", 1, first, self.file, second, self.file).returncode, 0)
        self.assertEqual(ask(self.file, "SELECT max(frame) FROM tabula_frames"), [[3]])
        self.assertIn("of turrets", demo("sprites", "--frames", 1, "--load", self.file).stderr)

    def test_attach_reads_a_file_and_waits_for_a_break_in_a_game(self):
        with listening("TABULA_DEMO", "sprites", "--entities", 10, "--record", self.file) as (_, url):
            [[x]] = ask(url, ".pause\nSELECT x FROM position WHERE entity = 1", "attach")
            script = f".break SELECT 1 FROM position WHERE entity = 1 AND abs(x - {x}) > 0.01\n.resume"
            [[number, frame, system, error]] = ask(url, script, "attach")
            self.assertEqual((number, system, error), (1, "move", None))
            self.assertEqual(ask(url, ".why 1 position.x", "attach")[-1][:2], [frame, "move"])
        self.assertEqual(ask(self.file, "SELECT max(frame) FROM tabula_frames", "attach"), [[frame]])

    def test_a_full_disk_leaves_the_game_running_and_the_file_whole(self):
        def with_little_room():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

        command = [os.environ["TABULA_DEMO"], "sprites", "--entities", "500", "--frames", "60", "--record", self.file]
        done = subprocess.run(command, preexec_fn=with_little_room, capture_output=True, text=True)
        self.assertEqual(done.returncode, 1)
        self.assertIn("has a gap", done.stderr)
        # There was room for one step that bridges the gap.
        self.assertEqual(ask(self.file, "SELECT frame, checksum FROM tabula_frames WHERE follows_gap")[-1],
                         [60, checksum_of(demo("sprites", "--entities", 500, "--frames", 60))])


if __name__ == "__main__":
    unittest.main()
