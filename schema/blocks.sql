-- A puzzle: push slabs into the holes of a road. No code looks for overlaps or edges; the constraints refuse them.

CREATE TABLE cell (
    entity,
    x INT32 NOT NULL CHECK (x BETWEEN 0 AND 13),
    y INT32 NOT NULL CHECK (y BETWEEN 0 AND 6),
    UNIQUE (x, y)
);

-- A group moves as one, and is known by its letter. A rock is in none.
CREATE TABLE "group" (entity, letter TEXT NOT NULL UNIQUE);
CREATE TABLE block (
    entity,
    kind   ENUM ('slab', 'bomb', 'rock') NOT NULL,
    letter TEXT REFERENCES "group" (letter)
);

CREATE TABLE road (entity, x INT32 NOT NULL, y INT32 NOT NULL, broken BOOL8 NOT NULL);

CREATE SINGLETON TABLE puzzle (
    chosen   TEXT NOT NULL DEFAULT 'a',
    moves    INT32 NOT NULL DEFAULT 0,
    refused  INT32 NOT NULL DEFAULT 0,
    solved   BOOL8 NOT NULL DEFAULT FALSE,
    -- How many frames it has played by itself.
    autoplay INTEGER NOT NULL DEFAULT 0
);

INSERT INTO "group" (letter) VALUES ('a'), ('b'), ('c');
SPAWN cell(x = column1, y = column2), block(kind = column3, letter = column4)
    FROM (VALUES (3, 1, 'slab', 'a'), (1, 3, 'slab', 'b'), (2, 3, 'slab', 'b'), (3, 5, 'bomb', 'c'));
WITH RECURSIVE line(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM line WHERE n < 6)
SPAWN cell(x = 6, y = n), block(kind = 'rock') FROM line;
WITH RECURSIVE line(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM line WHERE n < 13)
SPAWN road(x = n, y = 5, broken = n BETWEEN 9 AND 11) FROM line;
