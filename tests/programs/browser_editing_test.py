"""Edits in the inspector change what the user meant, and Reload and Back keep the place."""
import signal

from browser import LARGEST, MARKUP, NAME, ActionChains, Keys, Page, main
from common import rows, tabula

UNITS = """CREATE TABLE unit (entity, name TEXT, hp UINT8 NOT NULL DEFAULT 9, kind ENUM(orc, elf), alive BOOL8, icon BYTES, extra);
           INSERT INTO unit VALUES (1, 'a' || char(13, 10) || 'b' || char(10) || 'c', 10, 'orc', 1, x'00', x'01'),
                                   (2, 'bo', 20, 'orc', 0, NULL, 5), (3, 'cy', 30, 'elf', 1, NULL, NULL);"""
NAME_CELL, HP, KIND, ALIVE, ICON, EXTRA = range(2, 8)
MANY = """CREATE TABLE few (x, y); INSERT INTO few VALUES (1, 2);
          CREATE TABLE many (n, x, y);
          WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < 500)
          INSERT INTO many SELECT i, i % 9, i % 7 FROM r"""


class Editing(Page):
    def closed(self):
        self.until(lambda: not self.script("return document.querySelector('.editor')"))

    def test_cells_show_and_take_text_and_large_numbers_exactly(self):
        self.play()
        self.follow("note")
        self.wait_for("tbody", MARKUP + LARGEST)
        for column, text in (2, "it's <b>"), (3, "9007199254740993"):
            self.edit(1, column)
            self.retype(".field", text, Keys.ENTER)
            self.closed()
        self.wait_for_rows(f"SELECT text, big FROM {NAME}", [["it's <b>", 9007199254740993]])

    def test_a_nested_cell_is_edited_as_json(self):
        self.inspect("CREATE TABLE pack (entity, items LIST(STRUCT(id text))); INSERT INTO pack VALUES (2, '[]')")
        for text, shown in ('[ {"id": "<b>"} ]', '[{"id":"<b>"}]'), ('[{"di": 1}]', "at $[0]"):
            self.edit(1, 2)
            self.retype(".field", text, Keys.ENTER)
            self.wait_for("main", shown)
        self.assertEqual(self.sql("SELECT items ->> '$[0].id' FROM pack"), [["<b>"]])

    def test_after_a_refusal_the_cell_that_is_clicked_is_edited(self):
        self.inspect(UNITS)
        top = self.find("tbody tr:nth-child(2)").rect["y"]
        self.edit(1, HP)
        self.retype(".field", "300", Keys.ENTER)
        self.wait_for("#edit-error", "does not fit")
        self.assertEqual((self.find("tbody tr:nth-child(2)").rect["y"], self.value(".field")), (top, "300"))
        self.edit(2, HP)
        self.retype(".field", "21", Keys.ENTER)
        self.wait_for_rows("SELECT hp FROM unit", [[10], [21], [30]])

    def test_text_keeps_its_line_ends_and_gets_new_ones(self):
        self.inspect(UNITS)
        self.edit(1, NAME_CELL).send_keys(Keys.RIGHT, "d")
        self.press(Keys.SHIFT, Keys.ENTER)
        self.press("e", Keys.ENTER)
        self.wait_for_rows("SELECT name FROM unit WHERE entity = 1", [["a\r\nb\ncd\ne"]])

    def test_a_mistyped_blob_is_refused(self):
        self.inspect(UNITS)
        for column, text in (ICON, "x'0g'"), (ICON, "00ff"), (EXTRA, "x'012'"):
            self.edit(1, column)
            self.retype(".field", text, Keys.ENTER)
            self.wait_for("#edit-error", "a blob is pairs of hexadecimal digits")
            self.press(Keys.ESCAPE)
        self.edit(1, ICON)
        self.retype(".field", "x'0aFF'", Keys.ENTER)
        self.wait_for_rows("SELECT icon, extra FROM unit WHERE entity = 1", [[{"hex": "0aff"}, {"hex": "01"}]])

    def test_keys_that_follow_a_tab_reach_the_next_cell_before_the_game_answers(self):
        self.inspect(UNITS)
        self.edit(2, NAME_CELL)
        self.addCleanup(self.game.send_signal, signal.SIGCONT)
        self.game.send_signal(signal.SIGSTOP)
        ActionChains(self.browser).send_keys("bob", Keys.TAB, "123", Keys.TAB).perform()
        self.game.send_signal(signal.SIGCONT)
        self.wait_for_rows("SELECT name, hp FROM unit WHERE entity = 2", [["bob", 123]])
        self.press(Keys.SHIFT, Keys.TAB)
        self.assertEqual(self.value(".field"), "123")
        self.press("20", Keys.ENTER)
        self.wait_for_rows("SELECT hp FROM unit WHERE entity = 2", [[20]])

    def test_turning_elsewhere_writes_the_value(self):
        self.inspect(UNITS + "CREATE TABLE pair (entity, a INT, b INT); INSERT INTO pair VALUES (1, 1, 2)", "#tables/pair")
        for number, turn in enumerate([lambda: self.edit(1, 3), lambda: self.click("#save"), lambda: self.follow("unit")], 7):
            self.edit(1, 2).send_keys(str(number))
            turn()
            self.wait_for_rows("SELECT a, b FROM pair", [[number, 2]])
        self.assertEqual(rows(tabula("sql", self.folder / "saved.db", "-c", "SELECT a FROM pair", "--format", "jsonl")), [[8]])

    def test_a_double_click_on_a_reference_edits_it_and_never_its_target(self):
        self.inspect("""CREATE TABLE kind (id INT PRIMARY KEY); INSERT INTO kind VALUES (1), (2);
                        CREATE TABLE unit (kind INT REFERENCES kind); INSERT INTO unit VALUES (1)""", "#tables/unit")
        self.edit(1, 2).send_keys("2", Keys.ENTER)
        self.wait_for_rows("SELECT kind FROM unit", [[2]])
        self.until(lambda: ActionChains(self.browser).double_click(self.find(".follow")).perform() is None)
        self.wait_for("main h2", "kind")
        self.wait_for("#range", "1 to 1 of 1")
        self.assertIsNone(self.script("return document.querySelector('.editor')"))

    def test_a_column_of_any_type_takes_what_the_text_looks_like(self):
        self.inspect(UNITS)
        for text, stored in (".5", 0.5), ("'7'", "7"), ("7", 7), ("007", "007"):
            self.edit(2, EXTRA)
            self.retype(".field", text, Keys.ENTER)
            self.wait_for_rows("SELECT extra FROM unit WHERE entity = 2", [[stored]])

    def test_a_singleton_is_edited_and_text_that_is_not_utf8_is_not(self):
        self.inspect("""CREATE SINGLETON TABLE clock (speed FLOAT32, label TEXT);
                        UPDATE clock SET speed = 1, label = CAST(x'61ff' AS TEXT)""", "#tables/clock")
        self.edit(1, 1).send_keys("0.25", Keys.TAB)
        self.press(Keys.RIGHT, "!", Keys.ENTER)
        self.wait_for("#edit-error", "not UTF-8")
        self.wait_for_rows("SELECT speed, hex(label) FROM clock", [[0.25, "61FF"]])
        self.assertFalse(self.find("#remove").is_displayed())

    def test_names_are_chosen_and_null_differs_from_an_empty_text(self):
        self.inspect(UNITS)
        for column, choices, keys in (KIND, "orcelf", "e"), (ALIVE, "falsetrue", "t"):
            field = self.edit(2, column)
            self.assertEqual(self.text("select.field"), choices)
            field.send_keys(keys)
            self.press(Keys.TAB)
            self.find(f"td:nth-child({column + 1}) .field").send_keys(Keys.ESCAPE)
        self.edit(2, NAME_CELL).send_keys(Keys.BACKSPACE, Keys.ENTER)
        self.closed()
        self.edit(3, NAME_CELL)
        self.click("#null")
        self.wait_for_rows("SELECT name, kind, alive FROM unit WHERE entity > 1", [["", "elf", 1], [None, "elf", 1]])

    def test_the_keyboard_alone_sorts_and_edits(self):
        self.inspect(UNITS)
        self.wait_for("#range", "of 3")
        for order in "ascending", "descending":
            self.find(f"th:nth-child({HP}) button").send_keys(Keys.ENTER)
            self.find(f"th[aria-sort={order}]")
        self.find("table").send_keys(Keys.HOME, Keys.RIGHT, Keys.RIGHT, Keys.ENTER)
        self.find(".field").send_keys("31", Keys.ENTER)
        self.wait_for_rows("SELECT hp FROM unit", [[10], [20], [31]])
        self.closed()
        self.press(Keys.LEFT, "s")
        self.wait_for("th[aria-sort=ascending]", "name")

    def test_rows_are_added_and_removed_and_entities_spawned_and_destroyed(self):
        self.inspect(UNITS + "CREATE TABLE zeal (entity, amount INT)")
        self.click("#add")
        self.retype("dialog [aria-label=hp]", "300", Keys.ENTER)
        self.wait_for("dialog .error", "does not fit")
        self.retype("dialog [aria-label=hp]", "40", Keys.ENTER)
        self.wait_for("#range", "1 to 1 of 1")
        self.assertEqual(self.sql("SELECT hp FROM unit"), [[10], [20], [30], [40]])
        self.click(f"td:nth-child({HP})")
        self.click("#remove")
        self.click("#confirm")
        self.wait_for("main", "No rows")

        self.follow("Entity")
        self.click("#spawn")
        self.click("#confirm")
        self.wait_for(".cards", "hp9")
        key = int(self.value("#key"))
        self.click("#add")
        self.find("#new-table").send_keys("z")
        self.retype("dialog [aria-label=amount]", "5", Keys.ENTER)
        self.wait_for(".cards", "amount5")
        self.assertEqual(self.sql("SELECT entity FROM zeal"), [[key]])
        self.click(".card button[value=unit]")
        self.click("#confirm")
        self.wait_for_rows("SELECT count(*), (SELECT count(*) FROM zeal) FROM unit", [[3, 1]])
        self.until(lambda: "hp9" not in self.text(".cards"))
        self.click("#destroy")
        self.click("#confirm")
        self.wait_for("main", "is not alive")
        self.assertEqual(self.sql("SELECT * FROM zeal"), [])
        self.click("#destroy")
        self.click("#confirm")
        self.wait_for("dialog .error", "not in the world")


class Places(Page):
    def test_reload_and_back_keep_the_table_and_the_entity(self):
        self.inspect(MANY)
        self.follow("many")
        self.wait_for("#range", "of 500")
        self.retype("#filter", "n % 2 = 0 AND '?&#+' <> ''", Keys.ENTER)
        self.wait_for("#range", "of 250")
        for order in "ascending", "descending":
            self.click("th:nth-child(2)")
            self.find(f"th[aria-sort={order}]")
        self.click("#next")
        self.wait_for("#range", "101 to 200")
        self.browser.execute_async_script("arguments[0].scrollTop = 900; arguments[0].onscroll = arguments[1]", self.find(".scroll"))

        def is_back():
            self.wait_for("#range", "101 to 200 of 250")
            self.assertEqual((self.text("td:nth-child(2)"), self.value("#filter")), ("300", "n % 2 = 0 AND '?&#+' <> ''"))
            self.until(lambda: self.find(".scroll").get_property("scrollTop") == 900)

        self.browser.refresh()
        is_back()
        self.click("tbody tr:nth-child(50) a")
        self.wait_for(".cards", "n202")
        self.browser.refresh()
        self.wait_for(".cards", "n202")
        self.follow("few")
        self.wait_for("#range", "1 to 1 of 1")
        self.browser.back()
        self.wait_for(".cards", "n202")
        self.browser.back()
        is_back()

    def test_reload_and_back_keep_the_query_of_the_map(self):
        self.inspect(MANY, "#map")
        self.wait_for("#points", "500 points")
        query = "SELECT x, y, n, n / 100 AS group_of FROM many WHERE n <= 200"
        self.retype("#map-query", query, Keys.ENTER)
        self.wait_for("#points", "200 points")
        self.find("#colour").send_keys("g")
        self.until(lambda: self.text(".legend") == "012")
        for come_back in self.browser.back, lambda: self.follow("Map"):
            self.follow("few")
            self.wait_for("#range", "of 1")
            self.browser.refresh()
            come_back()
            self.until(lambda: self.text(".legend") == "012")
            self.assertEqual(self.value("#map-query"), query)


if __name__ == "__main__":
    main()
