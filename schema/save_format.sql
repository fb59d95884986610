-- The tables that a save holds beside the game's own. docs/save-format.md describes them.

CREATE TABLE tabula_tables (
    name       TEXT PRIMARY KEY,
    singleton  INTEGER NOT NULL,
    hidden_key INTEGER NOT NULL
);

-- SQLite has five types, so the exact ones are here.
CREATE TABLE tabula_columns (
    table_name TEXT NOT NULL,
    position   INTEGER NOT NULL,
    name       TEXT NOT NULL,
    type       TEXT NOT NULL,
    nullable   INTEGER NOT NULL,
    hidden     INTEGER NOT NULL,
    PRIMARY KEY (table_name, position)
);

CREATE TABLE tabula_enumerators (
    table_name  TEXT NOT NULL,
    column_name TEXT NOT NULL,
    position    INTEGER NOT NULL,
    name        TEXT NOT NULL,
    value       INTEGER NOT NULL,
    PRIMARY KEY (table_name, column_name, position)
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

-- A REAL column turns -0.0 into 0.0, so the cells that held it are listed. A singleton's entity is 0.
CREATE TABLE tabula_negative_zeros (
    table_name  TEXT NOT NULL,
    column_name TEXT NOT NULL,
    entity      INTEGER NOT NULL
);
