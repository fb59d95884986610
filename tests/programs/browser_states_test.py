"""The inspector tells how the world stands: a file or a game, saved or not, running, stopped or gone."""
import signal
import time
from urllib.parse import urlparse

from browser import Keys, Page, main
from common import demo, listening, rows, tabula

ONE_ROW = "CREATE TABLE t (n INT); INSERT INTO t VALUES (1)"
ENDLESS = "WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r) SELECT max(i) AS x, 1 AS y FROM r"


class Files(Page):
    def saved(self):
        return rows(tabula("sql", self.folder / "saved.db", "-c", "SELECT n FROM t", "--format", "jsonl"))

    def test_a_file_has_its_name_and_no_frames_and_may_be_read_only(self):
        self.inspect(ONE_ROW, writable=False)
        self.wait_for("#hint", "Read-only")
        self.assertEqual((self.text("#title"), self.text("#state")), ("world.sql", "read-only file"))
        self.click("td:nth-child(2)")
        self.press(Keys.ENTER, Keys.DELETE)
        self.assertIsNone(self.script("return document.querySelector('.editor, dialog')"))
        for control in "#pause", "#frame", "#save", "#add", "#remove":
            self.assertFalse(self.find(control).is_displayed(), control)
        self.follow("SQL")
        self.run_sql("DELETE FROM t")
        self.wait_for("#view .error", "does not allow writes")

    def test_save_writes_the_edits_and_a_second_run_leaves_them(self):
        self.inspect(ONE_ROW)
        self.wait_for("#unsaved", "No unsaved edits")
        self.assertIn("saved.db by Save", self.text("#save-note"))
        self.edit(1, 2).send_keys("2", Keys.ENTER)
        self.wait_for("#unsaved", "Unsaved edits")
        self.click("#save")
        self.wait_for("#unsaved", "No unsaved edits")
        self.assertEqual(self.saved(), [[2]])
        self.inspect(ONE_ROW)
        self.wait_for("#save-note", "replaces the file")
        self.sql("UPDATE t SET n = 3 WHERE n = 0")
        self.game.send_signal(signal.SIGINT)
        self.assertEqual((self.game.wait(), self.saved()), (0, [[2]]))

    def test_a_save_that_fails_says_so_and_keeps_the_edits(self):
        self.inspect(ONE_ROW)
        self.sql("UPDATE t SET n = 2")
        (self.folder / "saved.db").mkdir()
        self.click("#save")
        self.wait_for("#control-error", "saved.db")
        self.wait_for("#unsaved", "Unsaved edits")
        (self.folder / "saved.db").rmdir()
        self.click("#save")
        self.wait_for("#unsaved", "No unsaved edits")
        self.assertEqual(self.saved(), [[2]])

    def test_edits_to_content_are_said_not_to_be_saved(self):
        self.inspect("CREATE CONTENT TABLE kind (name TEXT)", "#tables/kind")
        self.wait_for("#unchecked", "Save does not keep edits")

    def test_references_to_content_that_is_not_there_are_said_to_go_unchecked(self):
        save = self.folder / "game.db"
        tabula("sql", "--save", save, "-c", """CREATE CONTENT TABLE kind (name TEXT PRIMARY KEY); INSERT INTO kind VALUES ('orc');
                                               CREATE TABLE unit (kind TEXT REFERENCES kind); INSERT INTO unit VALUES ('orc')""")
        self.visit("TABULA", "inspect", save, "--save", self.folder / "saved.db", place="#tables/unit")
        self.wait_for("#unchecked", "Edits to kind are not checked")
        self.follow("Entity")
        self.retype("#key", str(self.sql("SELECT entity FROM unit")[0][0]), Keys.ENTER)
        self.wait_for(".cards", "kindorc")


class History(Page):
    def test_it_survives_a_second_tab_a_new_port_and_a_click(self):
        self.inspect(ONE_ROW, "#sql")
        first = self.browser.current_window_handle
        self.browser.switch_to.new_window("tab")
        self.browser.get(self.url + "#sql")
        self.run_sql("SELECT 'tab; two'")
        self.browser.close()
        self.browser.switch_to.window(first)
        self.run_sql("SELECT 'tab one é'")
        self.wait_for("#history", "SELECT 'tab one é'SELECT 'tab; two'")
        self.inspect(ONE_ROW, "#sql")
        self.wait_for("#history", "SELECT 'tab one é'SELECT 'tab; two'")
        self.retype("#sql", "SELECT 'draft'")
        self.click("#history button")
        self.assertEqual((self.value("#sql"), self.text("#history button")), ("SELECT 'tab one é'", "SELECT 'draft'"))

    def test_a_late_answer_about_other_ports_goes_below_what_was_just_run(self):
        self.inspect(ONE_ROW, "#sql")
        self.script("""localStorage.setItem("tabula-history", `["SELECT 'again'"]`);
            const fetch = window.fetch;
            const held = new Promise((resolve) => (window.answer = () => resolve(new Response("q=older"))));
            window.fetch = (path, options) => (path === "/recent-sql" ? held : fetch(path, options));
            new SqlHistory(() => {})""")
        for word in "again", "newer":
            self.run_sql(f"SELECT '{word}'")
            self.wait_for("#output", word)
        self.script("window.answer()")
        self.until(lambda: "older" in self.script("return SqlHistory.read()"))
        self.assertEqual(self.script("return SqlHistory.read().slice(0, 3)"), ["SELECT 'newer'", "SELECT 'again'", "older"])


class Games(Page):
    def controls_work(self):
        return [self.find(control).is_enabled() for control in ("#pause", "#step", "#filter")]

    def test_a_stopped_game_is_not_live(self):
        self.play()
        self.addCleanup(self.game.send_signal, signal.SIGCONT)
        self.game.send_signal(signal.SIGSTOP)
        self.wait_for("#notice", "breakpoint")
        self.assertEqual((self.text("#state"), self.controls_work()), ("not answering", [False] * 3))
        self.game.send_signal(signal.SIGCONT)
        self.wait_for("#state", "live")
        self.assertEqual((self.text("#notice"), self.controls_work()), ("", [True] * 3))

    def test_a_game_that_takes_no_writes_and_stops_polling(self):
        self.visit("TABULA_HALTING_GAME")
        self.wait_for("#hint", "Read-only")
        self.assertEqual((self.text("#state"), self.find("#add").is_displayed()), ("live", False))
        self.game.send_signal(signal.SIGUSR1)
        self.wait_for("#state", "not answering")
        self.assertEqual(self.controls_work(), [False] * 3)
        self.game.send_signal(signal.SIGUSR1)
        self.wait_for("#state", "live")

    def test_a_game_that_quit_or_restarted_says_what_to_do(self):
        self.play()
        self.game.terminate()
        self.game.wait()
        self.wait_for("#notice", "has quit. Start it again")
        self.assertEqual(self.controls_work(), [False] * 3)
        self.follow("hazard")
        self.until(lambda: (self.text("main h2"), self.text("#range")) == ("hazard", ""))
        with listening("TABULA_DEMO", "sprites", "--entities", 10, port=urlparse(self.url).port):
            self.wait_for("#notice", "Open the new URL")
            self.assertEqual(self.controls_work(), [False] * 3)

    def test_an_earlier_frame_shows_only_its_own_numbers(self):
        self.play()
        self.click("#pause")
        self.wait_for("#state", "paused")
        self.sql("DESTROY SELECT entity FROM hazard")
        self.wait_for("#totals", "500 entities")
        self.follow("SQL")
        self.run_sql("SELECT count(*) FROM hazard")
        self.until(lambda: self.text("#output td") == "0")
        self.find("#slider").send_keys(Keys.LEFT)
        self.until(lambda: self.text("#output td") == "20")
        self.wait_for("#totals", "520 entities at frame")
        self.assertIn("hazard20", self.text("#list"))
        self.assertIn("at " + self.text("#frame"), self.text("#summary"))

    def test_the_frame_of_a_loaded_game_is_that_of_its_history(self):
        save = self.folder / "game.db"
        self.assertEqual(demo("rollback", "--frames", 3000, "--save", save).returncode, 0)
        self.visit("TABULA_DEMO", "rollback", "--load", save)
        self.click("#pause")
        self.wait_for("#state", "paused")
        [[newest]] = self.sql("SELECT max(frame) FROM tabula_frames")
        self.assertGreater(newest, 2900)
        self.wait_for("#frame", f"frame {newest}")

    def test_the_timings_of_a_paused_game_outlast_an_absence(self):
        self.play()
        self.follow("Timing")
        self.wait_for("#systems", "avoid")
        self.click("#pause")
        self.wait_for("#state", "paused")
        self.browser.get("about:blank")
        time.sleep(6)
        self.browser.get(self.url + "#timing")
        self.wait_for("#systems", "avoid")

    def test_a_runaway_query_holds_up_nothing_and_can_be_cancelled(self):
        self.play()
        self.follow("Map")
        self.wait_for("#points", "520 points")
        self.retype("#map-query", ENDLESS, Keys.ENTER)
        self.until(self.find("#running").is_displayed)
        frame = self.text("#frame")
        self.until(lambda: self.text("#frame") != frame)
        self.click("#stop")
        # It stops only requests that have run for a while, and a slow poll may have shown it before the query has.
        self.until(lambda: self.script("document.querySelector('#stop').click()") or "cancelled" in self.text("#view-error"))
        self.click("#retry")
        self.until(self.find("#running").is_displayed)
        self.follow("hazard")
        self.wait_for("#range", "of 20")
        self.until(lambda: not self.find("#running").is_displayed())

    def test_a_request_without_an_answer_ends_by_itself(self):
        self.play()
        self.follow("SQL")
        self.addCleanup(self.game.send_signal, signal.SIGCONT)
        self.game.send_signal(signal.SIGSTOP)
        self.script("game.status.read_seconds = 0; byId('sql').value = 'SELECT 1'; byId('run').click()")
        self.wait_for("#view .error", "no answer in")


if __name__ == "__main__":
    main()
