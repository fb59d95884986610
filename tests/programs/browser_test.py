"""Drives each view of the inspector in headless Chromium, against a live demo."""
import os
import shutil
import sys
import unittest

from common import SKIPPED, listening, rows, tabula

try:
    from selenium import webdriver
    from selenium.webdriver import ActionChains, Keys
    from selenium.webdriver.chrome.service import Service
    from selenium.webdriver.common.by import By
    from selenium.webdriver.support.wait import WebDriverWait
except ImportError:
    webdriver = None

MARKUP = "<img src=x onerror=window.ran=1><b>\"&amp;</b></script>"
NAME = '"<i>""note""</i>"'
LARGEST = "18446744073709551615"


def start_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-sync",
                 "disable-component-update", "disable-dev-shm-usage", "no-proxy-server", "window-size=1400,900",
                 "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"):
        options.add_argument("--" + flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Inspector(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = cls.enterClassContext(start_browser())

    def serve(self, entities=500):
        self.game, self.url = self.enterContext(listening("TABULA_DEMO", "sprites", "--entities", entities))
        self.sql(f"""CREATE TABLE {NAME} (entity, text TEXT, big UINT64, about ENTITY REFERENCES ENTITY);
                     INSERT INTO {NAME} VALUES (2, '{MARKUP}', {LARGEST}, 3)""")
        self.browser.get(self.url)
        self.wait_for("#list", "velocity")

    def tearDown(self):
        self.assertFalse(self.browser.execute_script("return window.ran || document.querySelector('img, b, i')"))
        self.assertEqual([entry for entry in self.browser.get_log("browser") if entry["source"] != "network"], [])
        self.browser.get("about:blank")

    def sql(self, text):
        return rows(tabula("attach", self.url, "-c", text, "--format", "jsonl"))

    def find(self, selector):
        return self.until(lambda: self.browser.find_element(By.CSS_SELECTOR, selector))

    def text(self, selector):
        return self.browser.execute_script("return document.querySelector(arguments[0])?.textContent ?? ''", selector)

    def until(self, condition):
        return WebDriverWait(self.browser, 60, 0.05).until(lambda _: condition(), self.text("body > main")[:500])

    def wait_for(self, selector, words):
        self.until(lambda: words in self.text(selector))

    def follow(self, words):
        self.until(lambda: self.browser.find_element(By.PARTIAL_LINK_TEXT, words)).click()

    def retype(self, selector, *keys):
        self.find(selector).send_keys(Keys.CONTROL, "a")
        self.find(selector).send_keys(*keys)

    def test_the_grid_pages_sorts_and_filters_a_million_live_rows(self):
        self.serve(1_000_000)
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
        self.retype("#filter", "1); DELETE FROM hazard WHERE (1", Keys.ENTER)
        self.until(lambda: self.text(".error"))
        self.assertEqual(self.sql("SELECT count(*) FROM hazard"), [[20]])

    def test_cells_show_and_take_text_and_large_numbers_exactly(self):
        self.serve()
        self.follow("note")
        self.wait_for("tbody", MARKUP + LARGEST)
        for column, text in (2, "it's <b>"), (3, "9007199254740993"):
            ActionChains(self.browser).double_click(self.find(f"td:nth-child({column})")).perform()
            self.retype("td input", text, Keys.ENTER)
            self.wait_for("tbody", text)
        self.assertEqual(self.sql(f"SELECT text, big FROM {NAME}"), [["it's <b>", 9007199254740993]])
        ActionChains(self.browser).double_click(self.find("td:nth-child(3)")).perform()
        self.retype("td input", "-1", Keys.ENTER)
        self.wait_for("main", "does not fit")

    def test_a_nested_cell_is_edited_as_json(self):
        self.serve()
        self.sql("CREATE TABLE pack (entity, items LIST(STRUCT(id text))); INSERT INTO pack VALUES (2, '[]')")
        self.browser.refresh()
        self.follow("pack")
        self.wait_for("tbody", "[]")
        for text, shown in ('[ {"id": "<b>"} ]', '[{"id":"<b>"}]'), ('[{"di": 1}]', "at $[0]"):
            ActionChains(self.browser).double_click(self.find("td:nth-child(2)")).perform()
            self.retype("td input", text, Keys.ENTER)
            self.wait_for("main", shown)
        self.assertEqual(self.sql("SELECT items ->> '$[0].id' FROM pack"), [["<b>"]])

    def test_an_entity_links_both_ways(self):
        self.serve()
        self.follow("Entity")
        self.retype("#key", "2", Keys.ENTER)
        self.wait_for(".cards", MARKUP)
        self.assertIn("velocity", self.text(".cards"))
        self.find("dd a").click()
        self.wait_for("#referrers", '<i>"note"</i>.about2')
        self.find("#referrers a").click()
        self.wait_for(".cards", LARGEST)

    def test_the_editor_shows_rows_errors_plans_and_history(self):
        self.serve()
        self.follow("SQL")
        self.retype("#sql", f"SELECT text, big FROM {NAME}", Keys.CONTROL, Keys.ENTER)
        self.wait_for("#output", MARKUP + LARGEST)
        self.retype("#sql", "SELECT x,\n  yy FROM position")
        self.find("#run").click()
        self.wait_for(".error", 'did you mean "y"')
        selected = "const t = arguments[0]; return t.value.slice(t.selectionStart, t.selectionEnd)"
        self.assertEqual(self.browser.execute_script(selected, self.find("#sql")), "yy")
        self.find("#history button:last-child").click()
        self.find("#plan").click()
        self.wait_for(".plan", 'scan <i>"note"</i>')

    def test_a_click_on_the_map_opens_the_entity(self):
        self.serve()
        self.follow("Map")
        self.wait_for("#points", "520 points")
        query = f"SELECT entity, entity AS x, entity AS y, text FROM position LEFT JOIN {NAME} USING (entity) WHERE entity < 4"
        self.retype("#map-query", query, Keys.ENTER)
        self.wait_for(".legend", MARKUP)
        self.find("#map").click()
        self.wait_for(".cards", MARKUP)

    def test_timings_pause_step_and_history(self):
        self.serve()
        self.follow("Timing")
        self.wait_for("#systems", "avoid")
        painted = "const c = arguments[0]; return new Set(c.getContext('2d').getImageData(0, 0, c.width, c.height).data).size"
        self.assertGreater(self.browser.execute_script(painted, self.find("#chart")), 8)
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
        self.until(lambda: self.text("td:nth-child(2)") != "1234")
        self.find("#pause").click()
        self.wait_for("#state", "live")
        self.game.kill()
        self.wait_for("#state", "the game has gone")

    def test_the_diagram_has_the_tables_and_references(self):
        self.serve()
        self.follow("Diagram")
        self.wait_for(".arrow", '<i>"note"</i>.about: on delete, refuse')
        self.find(".diagram a[href$=hazard]").click()
        self.wait_for("#range", "of 20")


if __name__ == "__main__":
    if webdriver is None or not shutil.which("chromedriver"):
        print("skipped: Chromium, ChromeDriver or Selenium is missing")
        sys.exit(SKIPPED)
    unittest.main()
