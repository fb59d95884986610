-- For the test of `tabula gen`.
CREATE CONTENT TABLE weapon_kind (
    id     INTEGER PRIMARY KEY,
    name   VARCHAR(20) NOT NULL DEFAULT 'the "old" one, é\',
    school ENUM ('fire', 'frost') NOT NULL DEFAULT 'frost',
    reach  FLOAT32 NOT NULL DEFAULT 0.1 CHECK (reach > 0),
    cursed BOOLEAN NOT NULL DEFAULT TRUE,
    price  DECIMAL(6, 2),
    icon   BLOB DEFAULT x'00FF'
);
CREATE TABLE weapon (
    entity,
    kind  INTEGER NOT NULL REFERENCES weapon_kind,
    owner ENTITY REFERENCES ENTITY ON DELETE DESTROY,
    wear  UINT64 NOT NULL DEFAULT 18446744073709551615
);
CREATE HASH INDEX weapon_wear ON weapon (wear);
CREATE TABLE polished (entity);
CREATE SINGLETON TABLE forge (heat REAL NOT NULL DEFAULT 900);
CREATE VIEW armed AS SELECT name FROM weapon JOIN weapon_kind ON kind = id;

INSERT INTO weapon_kind
VALUES (1, 'sword', 'fire', 1, FALSE, NULL, NULL);
CREATE PREFAB sword AS weapon(kind = 1), polished;

CREATE TABLE recipe (
    entity,
    traits FLAGS (rare, cursed, holy) NOT NULL DEFAULT 'holy|rare',
    cost   STRUCT Cost(gold int32, parts LIST(Cost)) NOT NULL DEFAULT '{"gold": 5, "parts": [{"gold": 1, "parts": []}]}',
    stock  MAP(ENUM Ore(iron, tin = 4), TUPLE(float32, OPTIONAL(text))) NOT NULL DEFAULT '{"tin": [0.5, "a"]}',
    step   VARIANT(Heat STRUCT(to int16), text text),
    seen   SET(STRUCT(x int8, y int8)) NOT NULL DEFAULT '[]'
);
INSERT INTO recipe (step, seen) VALUES ('{"Heat": {"to": 900}}', '[{"x": 1, "y": 2}]');
