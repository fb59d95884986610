import re
import unittest

from common import InFolder, demo

# Pinned, so that the builds by different compilers and with different flags must all agree.
GAMES = {
    ("sprites", "--entities", 5000): "60bb861a0db6462f",
    ("rollback", "--entities", 2500): "97f083a4b6750a71",
    ("turrets",): "d458a515047bbda8",
    ("blocks",): "bb1ce540ae61235b",
    ("colony",): "9e248881b709b350",
    ("vehicles",): "11271258aaabcafc",
}


class Demos(InFolder):
    def test_each_gives_one_checksum_on_any_threads(self):
        for game, checksum in GAMES.items():
            for threads in (1, 2, 8):
                done = demo(*game, "--frames", 24, "--threads", threads)
                self.assertEqual((done.returncode, done.stdout), (0, f"checksum {checksum}\n"), done.stderr)

    def test_a_loaded_game_goes_on_as_the_original_would(self):
        save = self.folder / "a.db"
        for game, checksum in GAMES.items():
            self.assertNotIn(checksum, demo(*game, "--frames", 11, "--save", save).stdout)
            self.assertIn(checksum, demo(game[0], "--load", save, "--frames", 13, "--threads", 2).stdout)

    def test_a_late_spectator_follows_by_deltas(self):
        done = demo("rollback", "--frames", 60)
        self.assertIn(f"the spectator has the {done.stdout.strip()},", done.stderr)

    def test_peers_with_different_sparks_stay_in_step(self):
        done = demo("rollback", "--frames", 150, "-c", "SELECT min(is_local(entity)) AS own FROM spark JOIN body USING (entity)",
                    "--format", "csv")
        self.assertIn("the peers agree up to frame 150", done.stderr)
        ours, theirs = map(int, re.search(r"they have (\d+) and (\d+) sparks", done.stderr).groups())
        self.assertTrue(ours > theirs > 0, done.stderr)
        self.assertEqual(done.stdout.split()[:2], ["own", "1"])

    def test_a_desync_is_named(self):
        done = demo("rollback", "--frames", 60, "--desync", 40)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, r"disagree at frame 40:\n  weapon, entity \d+: reload is 6 and 7\n$")


if __name__ == "__main__":
    unittest.main()
