"""Each view of the inspector shows what the world holds."""
import re
from pathlib import Path

from browser import LARGEST, MARKUP, NAME, ActionChains, Keys, Page, main
from common import SHARED

NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {})"
PIXELS = """const c = arguments[0], copy = new OffscreenCanvas(c.width, c.height).getContext('2d');
            copy.drawImage(c, 0, 0);
            const pixels = new Uint32Array(copy.getImageData(0, 0, c.width, c.height).data.buffer);"""
POINT_WIDTH = PIXELS + """let run = 0, longest = 0;
                          for (const pixel of pixels) longest = Math.max(longest, run = pixel == 0xFFFFB062 ? run + 1 : 0);
                          return longest"""
ARROWS_IN_BOXES = """
    const boxes = [...document.querySelectorAll('.diagram a')].map((a) => a.firstChild.nextSibling.getBoundingClientRect());
    return [...document.querySelectorAll('.arrow')].filter((arrow) => Array.from({length: 400}, (_, i) => i / 400).some((part) => {
        const {x, y} = arrow.getPointAtLength(part * arrow.getTotalLength()).matrixTransform(arrow.getScreenCTM());
        return boxes.some((box) => x > box.left + 2 && x < box.right - 2 && y > box.top && y < box.bottom);
    })).map((arrow) => arrow.textContent)"""


class Views(Page):
    def test_the_grid_pages_sorts_and_filters_a_million_live_rows(self):
        self.play(1_000_000)
        self.assertRegex(self.text("#list"), r"position1,000,020[\d.]+ MiB")
        self.follow("position")
        self.wait_for("#range", "1 to 100 of 1,000,020")
        self.find("td.changed")
        self.find("#last").click()
        self.wait_for("#range", "1,000,001 to 1,000,020")
        self.follow("sprite")
        self.wait_for("thead", "image")
        for order in "ascending", "descending":
            self.find("th:last-child").click()
            self.find(f"th[aria-sort={order}]")
        self.assertEqual(self.text("td:last-child"), "5")
        self.retype("#filter", "scale > 1", Keys.ENTER)
        self.wait_for("#range", "1 to 20 of 20")
        self.retype("#filter", "1); DELETE FROM hazard; SELECT 1 FROM sprite WHERE (1", Keys.ENTER)
        self.wait_for("#view-error", "only a query")
        self.assertEqual(self.text("tbody") + self.text("#range"), "")
        self.assertEqual(self.sql("SELECT count(*) FROM hazard"), [[20]])

    def test_an_entity_links_both_ways(self):
        self.play()
        self.follow("Entity")
        self.retype("#key", "2", Keys.ENTER)
        self.wait_for(".cards", MARKUP)
        self.assertIn("velocity", self.text(".cards"))
        self.find("dd a").click()
        self.wait_for("#referrers", '<i>"note"</i>.about2')
        self.find("#referrers a").click()
        self.wait_for(".cards", LARGEST)

    def test_the_editor_shows_rows_errors_plans_and_history(self):
        self.play()
        self.follow("SQL")
        self.retype("#sql", f"SELECT text, big FROM {NAME}", Keys.CONTROL, Keys.ENTER)
        self.wait_for("#output", MARKUP + LARGEST)
        self.retype("#sql", "SELECT x,\n  yy FROM position")
        self.find("#run").click()
        self.wait_for("#view .error", 'did you mean "y"')
        selected = "const t = arguments[0]; return t.value.slice(t.selectionStart, t.selectionEnd)"
        self.assertEqual(self.script(selected, self.find("#sql")), "yy")
        self.find("#history button:nth-child(2)").click()
        self.find("#plan").click()
        self.wait_for(".plan", 'scan <i>"note"</i>')

    def test_a_click_on_the_map_opens_the_entity(self):
        self.play()
        self.follow("Map")
        self.wait_for("#points", "520 points")
        self.script("window.requestAnimationFrame = () => 0")  # so the click comes before the new points are drawn
        query = f"SELECT entity, entity AS x, entity AS y, text FROM position LEFT JOIN {NAME} USING (entity) WHERE entity < 4"
        self.retype("#map-query", query, Keys.ENTER)
        self.wait_for(".legend", MARKUP)
        self.find("#map").click()
        self.wait_for(".cards", MARKUP)

    def test_timings_pause_step_and_history(self):
        self.play()
        self.follow("Timing")
        self.wait_for("#systems", "avoid")
        self.assertGreater(self.script(PIXELS + "return new Set(pixels).size", self.find("#chart")), 8)
        self.find("#pause").click()
        self.wait_for("#state", "paused")
        frame = int(self.text("#frame").split()[1])
        self.find("#step").click()
        self.wait_for("#frame", f"frame {frame + 1}")
        self.sql("UPDATE position SET x = 1234 WHERE entity = 1")
        self.follow("position")
        self.wait_for("td:nth-child(2)", "1234")
        self.find("#slider").send_keys(Keys.LEFT)
        self.wait_for("#state", "history")
        self.until(lambda: self.text("td:nth-child(2)") not in ("1234", ""))
        self.find("#pause").click()
        self.wait_for("#state", "live")

    def test_the_diagram_has_the_tables_and_references(self):
        self.play()
        self.follow("Diagram")
        self.wait_for(".arrow", '<i>"note"</i>.about: on delete, refuse')
        self.find(".diagram a[href$=hazard]").click()
        self.wait_for("#range", "of 20")

    def test_an_error_selects_its_own_place(self):
        self.inspect("CREATE TABLE unit (kind TEXT); CREATE VIEW v AS SELECT kind FROM unit", "#sql")
        selection = "const t = arguments[0]; return [t.value.slice(0, t.selectionStart), t.value.slice(t.selectionEnd)]"
        for before, fault, after in [("SELECT\n  u.kind\nFROM unit u\nWHERE\n  u.", "kin", " = 1"),
                                     ("  -- 兵 nope\nSELECT '兵士😀', /* nope */ ", "nope", " FROM unit"),
                                     ("SELECT 'é;'; -- FROM\nSELECT 1 FROM unit WHERE ", "FROM", "")]:
            for button in "#run", "#plan":
                self.run_sql(before + fault + after, button)
                self.until(lambda: self.script(selection, self.find("#sql")) == [before, after])

    def test_a_plan_runs_no_statement_and_a_write_counts_its_rows(self):
        self.inspect("CREATE TABLE t (n); INSERT INTO t VALUES (7), (8), (9)", "#sql")
        self.run_sql("SELECT n FROM t; SELECT n * 111 FROM t; DELETE FROM t", "#plan")
        self.wait_for("#summary", "3 plans")
        self.assertNotIn("777", self.text("#output"))
        self.run_sql("UPDATE t SET n = 0 WHERE n > 7")
        self.wait_for("#summary", "2 rows changed")

    def test_all_that_refers_to_an_entity_can_be_reached(self):
        self.inspect(f"""CREATE TABLE item (name TEXT PRIMARY KEY); INSERT INTO item VALUES ('it''s'), ('other');
                         CREATE TABLE slot (item TEXT REFERENCES item);
                         {NUMBERS.format(70)} INSERT INTO slot SELECT iif(i <= 60, 'it''s', 'other') FROM n;
                         CREATE TABLE squad (members LIST(entity)); INSERT INTO squad VALUES ('[2, 1]'), ('[2]');
                         CREATE SINGLETON TABLE chosen (one ENTITY); UPDATE chosen SET one = 1""", "#entity/1")
        self.wait_for("#referrers", "chosen.onethe singleton")
        self.assertRegex(self.text("#referrers"), r"squad.members\d+$")
        self.follow("all 60 rows")
        self.wait_for("#range", "1 to 60 of 60")
        self.assertIn("text → item", self.text("thead"))
        self.click("td:nth-child(2) a")
        self.wait_for("#range", "1 to 1 of 1")
        self.assertEqual((self.text("main h2"), self.text("td:nth-child(2)")), ("item", "it's"))

    def test_the_key_stays_in_view_and_long_values_show_whole(self):
        columns = ", ".join(f"column_{i} DEFAULT 1" for i in range(30))
        self.inspect(f"""CREATE TABLE t (story TEXT, json TEXT, {columns});
                         INSERT INTO t (story, json)
                         VALUES ('{"word " * 1000}end', '{{"id":{LARGEST},"name":"a, b: c","list":[]}}')""")
        self.click("td:nth-child(2)")
        self.assertEqual(self.text(".whole"), "word " * 1000 + "end")
        self.press(Keys.RIGHT)
        self.assertEqual(self.text(".whole"), f'{{\n  "id": {LARGEST},\n  "name": "a, b: c",\n  "list": []\n}}')
        left = self.find("td").rect["x"]
        self.press(Keys.END)
        self.assertGreater(self.find(".scroll").get_property("scrollLeft"), 1000)
        self.assertEqual(self.find("td").rect["x"], left)

    def test_the_map_tells_of_its_limit_and_zooms_by_the_size_of_a_stroke(self):
        self.inspect(f"CREATE TABLE p (x, y); {NUMBERS.format(50000)} INSERT INTO p SELECT i % 250, i / 250 FROM n", "#map")
        specks = 2, 4  # two may touch
        self.wait_for("#points", "only the first 20,000 points")
        self.retype("#map-query", "SELECT x, y FROM p", Keys.ENTER)
        self.until(lambda: self.text("#points") == "50,000 points")
        self.until(lambda: self.script(POINT_WIDTH, self.find("#map")) in specks)
        stroke = "for (let i = 0; i < 30; ++i) arguments[0].dispatchEvent(new WheelEvent('wheel', arguments[1]))"
        middle = {"clientX": 800, "clientY": 400}
        self.script(stroke, self.find("#map"), {"deltaY": -4, **middle})
        self.browser.execute_async_script("requestAnimationFrame(arguments[0])")
        self.assertIn(self.script(POINT_WIDTH, self.find("#map")), specks)
        self.script(stroke, self.find("#map"), {"deltaY": -50, **middle})
        self.until(lambda: self.script(POINT_WIDTH, self.find("#map")) >= 9)

    def test_the_page_quotes_every_word_that_sql_reserves(self):
        self.inspect("CREATE TABLE t (n)")
        lexer = (Path(__file__).resolve().parents[2] / "src/sql/parse/lexer.cpp").read_text()
        words = re.findall(r'"(\w+)"', re.search(r"reserved_words\[\] = {(.*?)}", lexer, re.DOTALL)[1])
        self.assertEqual(self.script("return arguments[0].map(quoted)", words), [f'"{word}"' for word in words])

    def test_a_drag_of_the_map_makes_no_call_for_each_point(self):
        self.inspect(f"CREATE TABLE p (x, y); {NUMBERS.format(20000)} INSERT INTO p SELECT i % 250, i / 250 FROM n", "#map")
        self.wait_for("#points", "20,000 points")
        self.script("""window.calls = 0;
                       for (const name of ['fill', 'fillRect']) {
                           const old = CanvasRenderingContext2D.prototype[name];
                           CanvasRenderingContext2D.prototype[name] = function (...given) { ++calls; old.apply(this, given); };
                       }""")
        ActionChains(self.browser).drag_and_drop_by_offset(self.find("#map"), 60, 30).perform()
        self.assertLess(self.until(lambda: self.script("return calls")), 20000)

    def test_no_arrow_runs_behind_a_box(self):
        ring = (f"CREATE TABLE t{i} (id PRIMARY KEY, a REFERENCES t{(i + 1) % 7}, b REFERENCES t{i * 3 % 7});" for i in range(7))
        self.inspect("".join(ring), "#diagram")
        self.find(".arrow")
        self.assertEqual(self.script(ARROWS_IN_BOXES), [])
        if SHARED.is_dir():
            self.visit("TABULA", "inspect", SHARED / "data/chinook/Chinook_Sqlite.sqlite", place="#diagram")
            self.until(lambda: self.script("return document.querySelectorAll('.arrow').length") == 11)
            self.assertEqual(self.script(ARROWS_IN_BOXES), [])

    def test_a_large_diagram_is_zoomed_and_searched(self):
        self.inspect("".join(f"CREATE TABLE t{i} (a, b, c, d, e, own_{i}_);" for i in range(87)), "#diagram")
        hidden = "const s = document.querySelector('.scroll'); return s.scrollWidth - s.clientWidth + s.scrollHeight - s.clientHeight"
        self.until(lambda: self.script(hidden) > 0)
        self.click("#fit")
        self.assertEqual(self.script(hidden), 0)
        self.retype("#diagram-search", "own_86_")
        self.wait_for("#found", "1 table")
        box = self.find(".found").rect
        self.assertTrue(box["width"] > 150 and 0 < box["x"] < 1250 and 0 < box["y"] < 750, box)

    def test_the_header_fits_half_a_screen(self):
        self.play()
        self.addCleanup(self.browser.set_window_size, 1400, 900)
        for width, most_height in (800, 50), (600, 100):
            self.browser.set_window_size(width, 900)
            self.until(lambda: self.script("return innerWidth") <= width)
            self.assertLessEqual(self.script("return document.documentElement.scrollWidth"), width)
            self.assertLess(self.find("header").rect["height"], most_height)


if __name__ == "__main__":
    main()
