-- The tables that a save holds beside the game's own. docs/save-format.md describes them.

-- One row.
CREATE TABLE tabula_save (
    patch    INTEGER NOT NULL,
    checksum INTEGER NOT NULL
);

-- With is_number, the value is text that spells a number which SQLite cannot hold.
CREATE TABLE tabula_metadata (
    name      TEXT PRIMARY KEY,
    value,
    is_number INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE tabula_tables (
    name       TEXT PRIMARY KEY,
    singleton  INTEGER NOT NULL,
    hidden_key INTEGER NOT NULL
);

-- SQLite has five types, so the exact ones are here.
CREATE TABLE tabula_columns (
    table_name TEXT NOT NULL,
    name       TEXT NOT NULL,
    type       TEXT NOT NULL,
    nullable   INTEGER NOT NULL,
    hidden     INTEGER NOT NULL,
    default_value,
    PRIMARY KEY (table_name, name)
);

CREATE TABLE tabula_enumerators (
    table_name  TEXT NOT NULL,
    column_name TEXT NOT NULL,
    position    INTEGER NOT NULL,
    name        TEXT NOT NULL,
    value       INTEGER NOT NULL,
    PRIMARY KEY (table_name, column_name, position)
);

-- Indexes, constraints and views, as statements in Tabula's SQL.
CREATE TABLE tabula_rules (
    position  INTEGER PRIMARY KEY,
    statement TEXT NOT NULL
);

-- A shape with no row here is that of entities spawned without rows.
CREATE TABLE tabula_shapes (
    shape      INTEGER NOT NULL,
    table_name TEXT NOT NULL,
    PRIMARY KEY (shape, table_name)
);

-- Four bytes a slot, little-endian: its generation or, with the top bit set, the next one of a dead slot.
-- Slots at the end of a page that were never used are left out.
CREATE TABLE tabula_pages (
    page  INTEGER PRIMARY KEY,
    shape INTEGER,
    slots BLOB NOT NULL
);

-- Content is not saved, but which entity had which unique key is: a row for each unique index, with a
-- key like "id = 7" or "family = 'orc', tier = 2".
CREATE TABLE tabula_content (
    table_name TEXT NOT NULL,
    unique_key TEXT NOT NULL,
    entity     INTEGER NOT NULL
);

-- Content that has no unique key is listed in the same way in tabula_content_digests (table_name, digest,
-- entity), which is made only if there is some.

-- tabula_padding (zeros) is made only if the file would be too small for what it costs to load. Nothing reads it.

-- Cells that SQLite cannot hold as they are: a zero that is -0.0, or text that is a number although its
-- column may hold text too. A singleton's entity is 0.
CREATE TABLE tabula_special_cells (
    table_name  TEXT NOT NULL,
    entity      INTEGER NOT NULL,
    column_name TEXT NOT NULL,
    PRIMARY KEY (table_name, entity, column_name)
) WITHOUT ROWID;
