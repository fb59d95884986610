CREATE CONTENT TABLE [item] (id INTEGER PRIMARY KEY, `the name` VARCHAR(20), price NUMERIC(5, 2) CHECK (price >= 0));
CREATE TABLE slot (item INT, FOREIGN KEY (item) REFERENCES item (id) ON DELETE SET NULL);
CREATE SINGLETON TABLE rules (gravity REAL NOT NULL DEFAULT -9.8);
CREATE VIEW cheap (name) AS SELECT "the name" FROM item WHERE price < 5;
INSERT INTO item VALUES (NULL, 'rope', 2.5), (7, 'lamp', '9');
SPAWN slot(item = id) FROM item;
BEGIN;
ALTER TABLE item ADD COLUMN weight INTEGER DEFAULT 3;
ALTER TABLE item RENAME COLUMN price TO cost;
ALTER TABLE item RENAME id TO number;
ALTER TABLE item RENAME TO goods;
ALTER TABLE goods DROP COLUMN "the name";
ALTER TABLE goods DROP COLUMN weight;
DELETE FROM goods WHERE number = 1 RETURNING *;
.schema
SELECT * FROM slot, rules;
ROLLBACK;
SELECT * FROM cheap;
CREATE TABLE marked AS SELECT entity, item * 2 AS twice FROM slot;
.entity 1025
.tables
