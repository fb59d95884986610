"""What happens in each of the games."""
import json
import os
import pty
import re
import select
import sqlite3
import subprocess
import unittest
from contextlib import closing

from common import SHARED, InFolder, demo

TOWERS = SHARED / "data/youtd2/tower_properties.csv"
ACTIVE = "entity NOT IN (SELECT entity FROM inactive)"


def play(game, frames, sql, *more):
    """The rows of each statement, and what went to standard error."""
    done = demo(game, *(["--frames", frames] if frames else []), "-c", sql, "--format", "jsonl", *more)
    assert done.returncode == 0 and "error" not in done.stderr, done.stdout + done.stderr
    return [json.loads(line)["rows"] for line in done.stdout.splitlines()[:-1]], done.stderr


class Turrets(InFolder):
    def duel(self, tower, frames, sql, runner="x = 6, y = 6", speed=0, more=""):
        """One tower at the origin, facing along x, and one runner."""
        save = self.folder / "duel.db"
        play("turrets", "0", f"""DESTROY SELECT entity FROM unit WHERE {ACTIVE}; UPDATE battle SET creeps = 0; SPAWN LIKE '{tower}';
             SPAWN LIKE 'runner', position({runner}), mover(speed = {speed}), health(hp = 1000); {more}""", "--save", save)
        view = f"WITH live AS (SELECT * FROM unit JOIN position USING (entity) WHERE {ACTIVE}) "
        return play("turrets", frames, view + sql, "--load", save)[0][0]

    def test_each_tower_hits_with_its_own_projectile(self):
        for tower, damage in ("archer", 4), ("cannon", 20), ("mage", 12), ("silo", 4):
            sql = "SELECT (SELECT 1000 - hp FROM health JOIN live USING (entity)), (SELECT max(dealt) FROM score)"
            [[lost, dealt]] = self.duel(tower, 200, sql)
            self.assertEqual((lost > 0, lost % damage, dealt), (True, 0, lost), tower)

    def test_nothing_is_launched_out_of_range(self):
        self.assertEqual(self.duel("archer", 30, "SELECT count(*) FROM live", runner="x = 11"), [[2]])
        self.assertEqual(self.duel("cannon", 30, "SELECT count(*) FROM live", runner="x = 2"), [[2]])

    def test_the_nearest_enemy_is_the_target(self):
        facing = self.duel("archer", 30, "SELECT dx, dy FROM live WHERE kind = 'archer'",
                           more="SPAWN LIKE 'wagon', position(y = -5), mover(speed = 0)")
        self.assertEqual(facing, [[0, -1]])

    def test_a_tank_follows_and_a_spinner_spins(self):
        [[x]] = self.duel("tank", 400, "SELECT x FROM live WHERE kind = 'tank'", runner="x = 20")
        self.assertAlmostEqual(x, 16, delta=0.1)
        quadrants = "SELECT count(DISTINCT (dx > 0) * 2 + (dy > 0)) FROM live WHERE kind = 'arrow'"
        self.assertGreater(self.duel("spinner", 60, quadrants, runner="x = 30")[0][0], 1)

    def test_a_missile_shoots(self):
        kinds = self.duel("silo", 90, "SELECT DISTINCT kind FROM live ORDER BY 1", runner="x = 11")
        self.assertEqual(kinds, [["arrow"], ["missile"], ["runner"], ["silo"]])

    def test_mud_slows_from_entry_to_exit(self):
        sql = "SELECT speed, (SELECT count(*) FROM contact) FROM live JOIN mover USING (entity)"
        speeds = [self.duel("mud", frames, sql, runner="x = -4", speed=4) for frames in (10, 60, 200)]
        self.assertEqual(speeds, [[[4, 0]], [[2, 1]], [[4, 0]]])

    @unittest.skipUnless(TOWERS.exists(), "there is no folder of shared data beside the project")
    def test_the_ten_best_real_towers(self):
        (best, [[count]]), _ = play("turrets", 40, f"SELECT count(*) FROM score WHERE {ACTIVE}", "--towers", TOWERS)
        self.assertEqual((len(best), count), (10, 690))
        self.assertEqual(best, sorted(best, key=lambda row: -row[1]))
        self.assertTrue(all(f'"{name}"' in TOWERS.read_text() and damage > 0 for name, damage in best))


class Blocks(unittest.TestCase):
    def after(self, moves, sql):
        return play("blocks", None, sql, "--moves", moves)[0][0]

    def test_groups_merge_and_move_as_one(self):
        slabs = "SELECT x, y, letter FROM cell JOIN block USING (entity) WHERE kind = 'slab' ORDER BY x"
        self.assertEqual(self.after("aDDR", slabs), [[2, 3, "a"], [3, 3, "a"], [4, 3, "a"]])
        self.assertEqual(self.after("aDDRRRR", slabs), [[3, 3, "a"], [4, 3, "a"], [5, 3, "a"]])
        self.assertEqual(self.after("aDDRRRRUUUU", "SELECT moves, refused FROM puzzle"), [[7, 3]])

    def test_a_bomb_clears_one_cell_around_it(self):
        self.assertEqual(self.after("cRRU!", "SELECT y FROM cell WHERE x > 3 ORDER BY y"), [[0], [1], [2], [6]])

    def test_the_road_is_patched(self):
        self.assertEqual(self.after("aDDcRRU!aRRRRRRRRD", "SELECT solved FROM puzzle"), [[0]])
        self.assertEqual(self.after("aDDcRRU!aRRRRRRRRDD", "SELECT solved FROM puzzle"), [[1]])

    def test_undo_brings_back_the_same_world(self):
        self.assertEqual(demo("blocks", "--moves", "aDDcRRU!-------").stdout, demo("blocks", "--moves", "a").stdout)

    def test_a_terminal_is_redrawn_only_where_it_changed(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)

        def read_until(words):
            text = b""
            while words not in text:
                self.assertTrue(select.select([ours], [], [], 60)[0], text)
                text += os.read(ours, 4096)
            return text.decode()

        with subprocess.Popen([os.environ["TABULA_DEMO"], "blocks"], stdin=theirs, stdout=theirs, stderr=theirs) as game:
            self.addCleanup(os.close, theirs)
            try:
                self.assertEqual(read_until(b"0 moves").count("###"), 7)
                os.write(ours, b"\x1b[C")
                self.assertEqual(re.findall(r"\[(\d+)G(...)", read_until(b"1 moves"))[:-1], [("10", " . "), ("13", "[a]")])
                os.write(ours, b"u")
                read_until(b"0 moves")
            finally:
                os.write(ours, b"q")
        self.assertEqual(game.returncode, 0)


class Vehicles(InFolder):
    def test_a_helicopter_with_a_gun_is_a_gunship(self):
        sql = f"""SELECT kind, count(*), max(shots) > 0 FROM vehicle JOIN flies USING (entity) LEFT JOIN gun USING (entity)
                  WHERE {ACTIVE} GROUP BY 1"""
        self.assertEqual(play("vehicles", 10, sql)[0], [[["helicopter", 20, None]]])
        self.assertEqual(play("vehicles", 25, sql)[0], [[["gunship", 10, 1], ["helicopter", 10, None]]])

    def test_turrets_ride_on_their_hulls_and_fire_their_cargo(self):
        [[[tanks, nearest, farthest, full]]], _ = play("vehicles", 100, f"""
            SELECT count(*), min(d), max(d), sum(count + shots = 20) FROM (
                SELECT count, shots, distance(a.position_x, a.position_y, a.position_z, b.position_x, b.position_y, b.position_z) AS d
                FROM mount JOIN gun USING (entity) JOIN pose a USING (entity) JOIN pose b ON b.entity = parent
                JOIN cargo ON carrier = parent AND item = 'shell' WHERE mount.{ACTIVE})""")
        self.assertTrue(tanks > 20 and full == tanks)
        for distance in nearest, farthest:
            self.assertAlmostEqual(distance, (0.5 ** 2 + 2 ** 2) ** 0.5, places=3)

    def test_bodies_are_freed_with_their_wrecks_and_made_again_after_a_load(self):
        save = self.folder / "a.db"
        sql = f"SELECT count(*), (SELECT count(*) FROM body) FROM vehicle WHERE {ACTIVE}"
        [[[left, bodies]]], log = play("vehicles", 300, sql, "--save", save)
        self.assertTrue(left == bodies < 60)
        self.assertIn(f"60 bodies made, {60 - left} freed, {left} live", log)
        self.assertEqual(play("vehicles", "0", sql, "--load", save)[0], [[[left, 0]]])
        [[[left, bodies]]], log = play("vehicles", 1, sql, "--load", save)
        self.assertEqual(left, bodies)
        self.assertIn(f"{left} bodies made", log)


class Colony(InFolder):
    STOCK = """SELECT entity IN (SELECT entity FROM house), value ->> 'item', sum(value ->> 'count')
               FROM inventory, json_each(stacks) GROUP BY 1, 2"""

    def test_wood_is_carried_home_and_sqlite_reads_the_inventories(self):
        save = self.folder / "a.db"
        [stock], _ = play("colony", 200, self.STOCK, "--save", save)
        self.assertGreater(next(count for at_home, item, count in stock if at_home and item == "wood"), 100)
        with closing(sqlite3.connect(save)) as database:
            self.assertEqual([list(row) for row in database.execute(self.STOCK)], stock)

    def test_a_long_game_goes_on_from_a_save_on_any_threads(self):
        save = self.folder / "a.db"
        whole = demo("colony", "--frames", 120).stdout
        demo("colony", "--frames", 70, "--save", save, "--threads", 2)
        for threads in 1, 2:
            done = demo("colony", "--load", save, "--frames", 50, "--threads", threads)
            self.assertEqual(done.stdout, whole)
            self.assertNotIn("note", done.stderr)

    def test_a_thousand_crossings_lose_nothing_and_everybody_has_a_home_again(self):
        lasting = """SELECT number, tiles FROM chunk ORDER BY number;
            SELECT name, uuid, at_x, at_y, number FROM colonist JOIN id ON uuid = home
            JOIN place ON place.entity = id.entity JOIN on_chunk ON on_chunk.entity = id.entity
            JOIN chunk ON chunk.entity = on_chunk.chunk ORDER BY name"""
        trees = """SELECT count(*), min(trees) FROM (SELECT count(*) AS trees FROM tree JOIN place USING (entity)
            JOIN on_chunk USING (entity) JOIN chunk ON chunk.entity = on_chunk.chunk
            WHERE number = at_y / 16 * 4 + at_x / 16 GROUP BY number)"""
        guests = "SELECT count(*) FROM house, json_each(guests) WHERE value IN (SELECT entity FROM colonist)"
        start, _ = play("colony", 1, lasting)
        [chunks, homes, [[wooded, fewest]], [[visited]]], done = play(
            "colony", 1001, f"{lasting}; {trees}; {guests}", "--camera", 1)
        self.assertRegex(done, r"after 1000 crossings, [1-9]\d* chunks and the homes of [1-9]\d* colonists")
        self.assertEqual([chunks, homes], start)
        self.assertEqual((len(homes), wooded), (48, 16))
        self.assertGreaterEqual(fewest, 9)
        self.assertGreater(visited, 10)

    def test_the_script_keeps_a_table_of_its_own(self):
        [[[count, differ, wet]]], _ = play("colony", 100, """
            SELECT count(*), min(cheer) < max(cheer), sum('wet' IN (SELECT value FROM json_each(grievances))) > 0 FROM mood""")
        self.assertEqual((count, differ, wet), (48, 1, 1))

    def test_a_colonist_who_leaves_is_a_guest_no_more(self):
        guests = "SELECT sum(json_array_length(guests)) FROM house"
        results, _ = play("colony", 100, f"{guests}; DESTROY SELECT entity FROM colonist; {guests}")
        self.assertEqual((results[0][0][0] > 20, results[-1]), (True, [[0]]))


if __name__ == "__main__":
    unittest.main()
