"""The inspector answers who changed a cell, and when."""
from browser import ActionChains, Keys, Page, main
from common import demo


class Recordings(Page):
    def open_recording(self):
        self.assertEqual(demo("turrets", "--entities", 20, "--frames", 250, "--record", self.folder / "game.rec").returncode, 0)
        self.visit("TABULA", "inspect", self.folder / "game.rec")

    def test_a_cell_leads_to_the_frame_and_the_system_that_changed_it(self):
        self.open_recording()
        self.wait_for("#frame", "frame 250")
        self.assertEqual((self.text("#state"), self.find("#pause").is_displayed()), ("recording", False))
        [[key, frame, hp]] = self.sql("""SELECT entity, frame, new FROM tabula_changes JOIN health USING (entity)
                                         WHERE column_name = 'hp' AND new < old AND frame < 240 ORDER BY step DESC LIMIT 1""")
        self.follow("health")
        self.retype("#filter", f"entity = {key}", Keys.ENTER)
        self.wait_for("#range", "1 to 1 of 1")
        self.click("#view td:nth-child(2)")
        self.wait_for("#past h2", f"health.hp of {key}")
        self.click(f"#past button[value='{frame}']")
        self.wait_for("#frame", f"frame {frame}")
        self.wait_for("#past tr.current", f"{frame}react")
        self.until(lambda: self.text("#state") == "history" and float(self.text("#view td:nth-child(2)")) == hp)

        [[first], *_] = self.sql(f"SELECT frame FROM tabula_changes WHERE entity = {key} AND column_name = 'hp'")
        plot = self.find("#cell-plot")
        ActionChains(self.browser).move_to_element_with_offset(plot, 5 - plot.rect["width"] // 2, 0).click().perform()
        self.until(lambda: self.text("#frame") == f"frame {first}")
        self.find("#slider").send_keys(Keys.HOME)
        self.wait_for("#totals", "at frame 0")

    def test_an_entity_shows_its_life(self):
        self.open_recording()
        [[key, born, ended]] = self.sql("""SELECT entity, min(frame), max(frame) FROM tabula_changes WHERE table_name = 'tabula_keys'
                                           GROUP BY entity HAVING count(*) = 2 AND max(system = 'launch') LIMIT 1""")
        self.browser.get(f"{self.url}#entity/{key}")
        self.wait_for("#life", f"{born}launchspawned")
        self.assertTrue(self.text("#life").endswith(f"{ended}reapended"))
        self.click("#life button")
        self.click(".card[title=projectile] dt button")
        self.wait_for("#past tr.current", f"{born}launchNULL")

    def test_a_query_finds_its_first_frame(self):
        self.open_recording()
        [[frame]] = self.sql("SELECT min(frame) FROM tabula_changes WHERE column_name = 'killed'")
        self.follow("SQL")
        self.run_sql("SELECT killed FROM battle\nWHERE killed > 0", "#find-first")
        self.wait_for("#summary", f"at frame {frame}")

    def test_a_double_click_edits_a_low_row_though_the_history_would_cover_it(self):
        self.visit("TABULA_DEMO", "sprites", "--entities", 50, "--record", self.folder / "game.rec", place="#tables/sprite")
        self.edit(20, 2).send_keys("0.5", Keys.ENTER)
        self.wait_for_rows("SELECT system, new FROM tabula_changes WHERE column_name = 'red' AND new = 0.5", [["console", 0.5]])

    def test_a_break_pauses_a_live_game_and_names_the_system(self):
        self.visit("TABULA_DEMO", "sprites", "--entities", 10, "--record", self.folder / "game.rec", place="#sql")
        self.click("#pause")
        self.wait_for("#state", "paused")
        [[x]] = self.sql("SELECT x FROM position WHERE entity = 1")
        self.run_sql(f"SELECT 1 FROM position WHERE entity = 1 AND abs(x - {x}) > 0.01", "#break")
        self.wait_for("#breaks", "waiting")
        self.click("#pause")
        self.wait_for("#notice", "Break 1 had a row after move")
        self.assertEqual(self.text("#state"), "paused")
        self.click("#breaks button")
        self.until(lambda: self.text("#breaks") == "")


if __name__ == "__main__":
    main()
