#include <fstream>

#include <tabula/sqlite.hpp>

#include "oracle.hpp"

namespace test {
namespace {

struct Tower {
    std::string id;
    float attack_range = 500;
    bool flies = false;
    int kills = 0;
};
struct Built {
    std::string tower;
};
TABULA_TABLE(Tower, content("tower"), id, attack_range, flies, kills);
TABULA_TABLE(Built, "built", tower);

Result<Report> import_text(World& world, std::string_view text, ImportOptions options = {}) {
    if (options.table.empty()) options.table = "t";
    return import_bytes(world, std::as_bytes(std::span(text)), options);
}

/// The header and the rows as SQL literals, or the error.
std::string table_of(std::string_view text, const ImportOptions& options = {}) {
    TestWorld world;
    if (const Result<Report> report = import_text(world, text, options); !report)
        return report.error().message;
    std::string quoted;
    std::string names;
    const std::vector<TableSpec> tables = world.tables();
    for (const ColumnSpec& column : tables.back().columns) {
        quoted.append(quoted.empty() ? "" : ", ").append("quote([").append(column.name).append("])");
        names.append(names.empty() ? "" : "|").append(column.name);
    }
    return names.append(";").append(rows(world, quoted.insert(0, "SELECT ").append(" FROM t")));
}

std::string utf16(std::u16string_view text, bool big_endian) {
    std::string bytes;
    for (const char16_t unit : text)
        bytes.append({static_cast<char>(big_endian ? unit >> 8 : unit),
                      static_cast<char>(big_endian ? unit : unit >> 8)});
    return bytes;
}

}  // namespace

TEST_SUITE_BEGIN("sqlite");

TEST_CASE("a sheet gives one table, however it was saved") {
    const std::string forms[] = {
        "name,cost,ok\nCafé €,1.5,TRUE\n\"a \"\"b\"\",\nc\",20,false\nd,,\n",
        "\xEF\xBB\xBFname,cost,ok\r\nCafé €,1.5,TRUE\r\n\"a \"\"b\"\",\nc\",20,FALSE\r\nd",
        "name;cost;ok\rCaf\xE9 \x80;1,5;TRUE\r\"a \"\"b\"\",\nc\";20;0\rd;;\r\x1A",
        "Prices, spring;;\n;;\nname;cost;ok;\nCafé €;1,50;TRUE;\n\n\"a \"\"b\"\",\nc\";20;FALSE;;\nd\n;;\n",
        ("sep=|\n name | cost |ok\n Café € | 1.5\u00A0|true\n \"a \"\"b\"\",\nc\" |\" "
         "20\"|0\nname|cost|ok\nd|\"\"|\n"),
        utf16(u"\uFEFFname\tcost\tok\r\nCafé €\t1.5\tTRUE\r\n\"a \"\"b\"\",\nc\"\t20\tFALSE\r\nd\t\t\r\n",
              false),
        utf16(u"name,cost,ok\nCafé €,1.5,TRUE\n\"a \"\"b\"\",\nc\",20,FALSE\nd\n", true)};
    for (const std::string& form : forms)
        CHECK(table_of(form) == "name|cost|ok;'Café €'|1.5|1;'a \"b\",\nc'|20.0|0;'d'|NULL|NULL");
    CHECK(table_of(utf16(u"\uFEFFa\n\U0001F600", false)) == "a;'\U0001F600'");
}

TEST_CASE("types are inferred from every row, and damage no value") {
    CHECK(table_of("a,b,c,d\n1,1,1,1\n0106,6E75,1e-5,+4930123456") ==
          "a|b|c|d;'1'|'1'|1.0|'1';'0106'|'6E75'|1.0e-05|'+4930123456'");
    CHECK(table_of("a,b,c\n9007199254740993,18446744073709551615,123456789012345678901\n0.5,1,1") ==
          "a|b|c;9007199254740993|18446744073709551615|'123456789012345678901';0.5|1|'1'");
    CHECK(table_of("a,b,c\n\"89,90\",\"101,102\",\"1,234.5\"\n7,7,\"2,000\"") ==
          "a|b|c;'89,90'|'101,102'|1234.5;'7'|'7'|2000.0");
    CHECK(table_of("a;b\n1.234;0,5\n7;1.000,25") == "a|b;1234|0.5;7|1000.25");
    CHECK(table_of("a;b\n1\u00A0200;1\u202F000,5") == "a|b;1200|1000.5");
    CHECK(table_of("a;b\n89,90;0.5") == "a|b;'89,90'|0.5");
    CHECK(table_of("a,b\n\"1,5\",x", {.decimal_mark = ','}) == "a|b;1.5|'x'");
    CHECK(table_of("id,tags\n1,a;b;c\n2,d;e;f") == "id|tags;1|'a;b;c';2|'d;e;f'");
    CHECK(table_of("name\nx\na, b\ny\nz") == "name;'x';'a, b';'y';'z'");
    CHECK(table_of(",a,A,entity\n0,1,2,3") == "column_1|a|A_3|entity_;0|1|2|3");
    CHECK(table_of("Levels\nname,1,2\nx,5,6") == "name|1|2;'x'|5|6");
}

TEST_CASE("an ambiguous or broken sheet is refused with its line") {
    const std::pair<const char*, const char*> cases[] = {
        {"a;b\n1;2\n1,234;5", "line 3: \"1,234\" in column \"a\" is 1234 or 1.234"},
        {"a,b;c\n1,2;3", "line 1: both ',' and ';'"},
        {"1,2\n3,4", "line 1 holds only numbers"},
        {"price\n1,5\n2,5", "line 2: it has 2 cells, and the header on line 1 has 1"},
        {"a,b\n1,2\nx,y,z\n3,4", "line 3: it has 3 cells"},
        {"a,b\n\"1\n\",2\n\"x,2\n3,4", "line 4: the quote that opens cell 1 is never closed"},
        {"a,b\n1,\"5\" pipe\n", "line 2: cell 2 goes on after its closing quote"},
        {"PK\3\4....", "workbook"},
        {"\n \n", "no header"}};
    for (const auto& [text, words] : cases)
        CHECK_MESSAGE(table_of(text).find(words) != std::string::npos, table_of(text));
    CHECK(table_of("a,b;c\n1,2;3", {.delimiter = ';', .decimal_mark = ','}) == "a,b|c;1.2|3");
    CHECK(table_of("\"junk\n1,2\n3,4", {.header_line = 2}) == "1|2;3|4");
}

TEST_CASE("content reloads by its unique key, so references hold") {
    TestWorld world;
    world.reference(&Built::tower, &Tower::id, OnDelete::refuse);
    const ImportOptions options{.table = "tower", .columns = {{"Code", "id"}, {"Notes", ""}}};
    REQUIRE_OK(
        import_text(world, "Code,Attack range,flies,Notes\n0106,\"1,200\",TRUE,x\n7,,,\n8,1,,", options));
    CHECK(rows(world, "SELECT * FROM tower") == "1|0106|1200.0|1|0;2|7|500.0|0|0;3|8|1.0|0|0");
    world.spawn(Built{"7"});
    REQUIRE_OK(world.sql("UPDATE tower SET kills = 4"));

    const Result<Report> report =
        import_text(world, "flies;Code;attack_range\n1;7;2,5\n0;9;3\n0;8;1", options);
    REQUIRE_OK(report);
    CHECK(report->notes.back() == "tower: 1 rows added, 1 changed, 1 removed");
    CHECK(rows(world, "SELECT * FROM tower") == "2|7|2.5|1|4;3|8|1.0|0|4;4|9|3.0|0|0");
    CHECK(world.size() == 4);

    const Snapshot before = world.snapshot();
    CHECK(fails(import_text(world, "Code,flies\n8,1\n", options), ErrorCode::constraint, "tower = '7'"));
    CHECK(fails(import_text(world, "Code,flies\n7,0\n7,1\n", options), ErrorCode::constraint,
                "line 3: an earlier row has id = '7'"));
    CHECK(fails(import_text(world, "Code,flies\n7,0\n8,maybe\n", options), ErrorCode::mismatch,
                "line 3: tower: 'maybe' does not fit"));
    CHECK(fails(import_text(world, "flies\nTRUE\n", options), ErrorCode::invalid, "needs a unique index"));
    CHECK(diff(before, world.snapshot()).empty());
}

TEST_CASE("content from one file is reloaded as a whole") {
    const TempFolder folder;
    Oracle(folder / "content.db")
        .run(
            "CREATE TABLE item (id); INSERT INTO item VALUES ('new'); CREATE TABLE recipe (id, item); INSERT "
            "INTO recipe VALUES (1, 'new')");
    TestWorld world;
    Console(world, {}).run_script(
        R"(CREATE CONTENT TABLE item (id PRIMARY KEY); CREATE CONTENT TABLE recipe (id PRIMARY KEY, item REFERENCES item ON DELETE DESTROY);
        CREATE TABLE known (recipe REFERENCES recipe ON DELETE DESTROY); SPAWN item(id = 'old'); SPAWN recipe(id = 1, item = 'old'); SPAWN known(recipe = 1))",
        "setup");
    REQUIRE_OK(import_file(world, folder / "content.db"));
    CHECK(rows(world, "SELECT item FROM known JOIN recipe ON id = recipe") == "new");
}

TEST_CASE("an import of many rows names the line at which the keys run out, or a key comes again") {
    std::string text = "id\n";
    for (int i = 0; i < 3000; ++i) text += "t" + std::to_string(i) + "\n";
    TestWorld small({.max_entities = 2048});
    CHECK(fails(import_text(small, text), ErrorCode::limit, "line 2050: no key is left"));
    CHECK(small.size() == 0);

    TestWorld world;
    world.unique(&Tower::id);
    CHECK(fails(import_text(world, text + "t0\n", {.table = "tower"}), ErrorCode::constraint,
                "line 3002: an earlier row"));
    CHECK(fails(import_text(world, text + "t2999\n", {.table = "tower"}), ErrorCode::constraint,
                "line 3002: an earlier row"));
    CHECK(world.size() == 0);
}

TEST_CASE("any SQLite file imports with its values, rowids and rules as they are") {
    const TempFolder folder;
    Oracle file(folder / "other.db");
    file.run(R"(PRAGMA encoding = 'UTF-16';
        CREATE TABLE "odd ""name" ("group" INT, b TEXT, c REAL, d, e DATETIME);
        INSERT INTO "odd ""name" (rowid, "group", b, c, d, e) VALUES (7, 1, 'é', 1, x'00', '2020-01-01'), (9, 'x', x'01', 'y', 2.0, 5);
        CREATE TABLE keyed (id INTEGER PRIMARY KEY, entity TEXT UNIQUE DEFAULT 'none');
        INSERT INTO keyed VALUES (4, 'mine');
        CREATE TABLE pairs (a REFERENCES keyed ON DELETE CASCADE, b REFERENCES keyed, PRIMARY KEY (a, b)) WITHOUT ROWID;
        INSERT INTO pairs VALUES (4, 99);
        CREATE TABLE health (HP, extra); INSERT INTO health VALUES (5, 1), (NULL, 2);
        CREATE VIEW shown AS SELECT 1;)");
    TestWorld world;
    world.define<Health>();
    const Result<Report> report = import_file(world, folder / "other.db");
    REQUIRE_OK(report);
    CHECK(report->notes.size() == 5);
    CHECK(report->notes.back().find("b = 99 would refer to no row") != std::string::npos);
    check_agreement(world, file, R"(SELECT rowid, * FROM "odd ""name")");
    check_agreement(world, file, "SELECT * FROM keyed");
    CHECK(rows(world, "SELECT hp, team FROM health") == "5|0;100|0");

    const std::uint64_t before = world.checksum();
    CHECK(fails(import_file(world, folder / "other.db"), ErrorCode::constraint, "must be unique"));
    CHECK(world.checksum() == before);
    CHECK(rows(world, "INSERT INTO keyed DEFAULT VALUES RETURNING *") == "5|none");
    CHECK(rows(world, R"(INSERT INTO "odd ""name" DEFAULT VALUES RETURNING rowid)") == "10");
    REQUIRE_OK(world.sql("DELETE FROM keyed"));
    CHECK(rows(world, "SELECT count(*) FROM pairs") == "0");

    std::ofstream(folder / "notes.db") << std::string(5000, 'x');
    CHECK(fails(import_file(world, folder / "notes.db"), ErrorCode::corrupt, "not a SQLite database"));
}

TEST_CASE("a text stays as it is written") {
    CHECK(table_of("k,v\na,\u00a0\nb,Level\u00a0\n") == "k|v;'a'|'\u00a0';'b'|'Level\u00a0'");
    CHECK(table_of("k,n\u00a0\na,\u00a0\nb,\u00a012\u00a0\n") == "k|n;'a'|NULL;'b'|12");
    CHECK(table_of("k,v,n\r\na,\"x\r\ny\",\"\"\r\nb,\"\",1\r\nc,,2\r\n\"\",\"\"\r\n") ==
          "k|v|n;'a'|'x\r\ny'|NULL;'b'|''|1;'c'|NULL|2");
    CHECK(table_of("k\n\"\"\nb\n") == "k;'';'b'");
    CHECK(table_of("k,v\r\na,\"x\r\ny\"\r\nb,c,d\r\n").find("line 4") != std::string::npos);
}

TEST_CASE("no row is taken for a header in silence") {
    CHECK(table_of(",en\nGREET,Hello\nBYE,Goodbye\n") == "column_1|en;'GREET'|'Hello';'BYE'|'Goodbye'");
    CHECK(table_of("Words\n,en\nGREET,Hello\n") == "column_1|en;'GREET'|'Hello'");
    CHECK(table_of("My weapons\n\nname\nsword\naxe\n") == "name;'sword';'axe'");
    CHECK(table_of("High scores\npoints\n10\n20\n") == "points;10;20");
    for (const char* text : {"sword\naxe\n", "P1;North;x\nP2;South;x\n"}) {
        TestWorld world;
        CHECK(import_text(world, text)->notes.at(0).find("taken for the header") != std::string::npos);
    }
    CHECK(table_of("P1;5\nP2;6\nP1;5\n", {.no_header = true}) == "column_1|column_2;'P1'|5;'P2'|6;'P1'|5");
    CHECK(table_of("Title\n1\n2\n", {.header_line = 2, .no_header = true}) == "column_1;1;2");
    TestWorld world;
    world.define<Health>();
    CHECK_OK(import_text(world, "5,1\n6,2\n", {.table = "health", .no_header = true}));
    CHECK(rows(world, "SELECT hp, team FROM health") == "5|1;6|2");
    CHECK_OK(import_text(world, "5000,7,3\n", {.table = "health", .no_header = true}));
    CHECK(rows(world, "SELECT hp, team FROM health WHERE team = 3") == "7|3");
}

TEST_CASE("one wide row does not make titles of the lines above it") {
    const std::string text = "name,text\norc,hi\nelf,well, I think, so, yes\nimp,no\n";
    CHECK(table_of(text).find("loose") != std::string::npos);
    CHECK(table_of(text, {.loose = true}).starts_with("name|text|column_3|column_4|column_5;'orc'|'hi'|"));
}

TEST_CASE("a loose file keeps its extra cells and its stray quotes") {
    const std::string extra = "key;text\nA;Hello\nB;Bye;;x\n";
    const std::string stray = "key;text\nTIP;\"Hold\" - a saying\nQ;\"a;b\"\nOPEN;\"never\n";
    CHECK(table_of(extra).find("loose") != std::string::npos);
    CHECK(table_of(stray).find("loose") != std::string::npos);
    CHECK(table_of(extra, {.loose = true}) == "key|text|column_4;'A'|'Hello'|NULL;'B'|'Bye'|'x'");
    CHECK(table_of(stray, {.loose = true}) ==
          "key|text;'TIP'|'\"Hold\" - a saying';'Q'|'a;b';'OPEN'|'\"never'");
}

TEST_CASE("2,000 columns are too many, and are not read as one") {
    std::string line = "c";
    for (int i = 1; i < 2000; ++i) line += ",c" + std::to_string(i);
    CHECK(table_of(line + "\n" + line + "\n").find("at most 1999 columns") != std::string::npos);
}

TEST_SUITE_END();
}  // namespace test
