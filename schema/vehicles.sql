-- A vehicle is whatever its rows make it. There is no code for a tank, a helicopter or a gunship.

CREATE SINGLETON TABLE clock (frame INTEGER NOT NULL DEFAULT 0);

-- These two hold glm's types, so the game declares their structs. A transform is relative to the
-- entity's mount, and a pose is in the world.
CREATE TABLE transform (
    entity,
    position_x FLOAT32 DEFAULT 0, position_y FLOAT32 DEFAULT 0, position_z FLOAT32 DEFAULT 0,
    rotation_x FLOAT32 DEFAULT 0, rotation_y FLOAT32 DEFAULT 0, rotation_z FLOAT32 DEFAULT 0, rotation_w FLOAT32 DEFAULT 1
);
CREATE TABLE pose (
    entity,
    position_x FLOAT32 DEFAULT 0, position_y FLOAT32 DEFAULT 0, position_z FLOAT32 DEFAULT 0,
    rotation_x FLOAT32 DEFAULT 0, rotation_y FLOAT32 DEFAULT 0, rotation_z FLOAT32 DEFAULT 0, rotation_w FLOAT32 DEFAULT 1
);
CREATE TABLE mount (entity, parent ENTITY NOT NULL REFERENCES ENTITY ON DELETE DESTROY ACYCLIC);

CREATE TABLE vehicle (entity, kind TEXT NOT NULL, team INT32 NOT NULL DEFAULT 0, hp INT32 NOT NULL, load FLOAT32 NOT NULL DEFAULT 0);
CREATE TABLE drives (entity, speed FLOAT32 NOT NULL);
CREATE TABLE flies (entity, speed FLOAT32 NOT NULL, altitude FLOAT32 NOT NULL);
CREATE TABLE turns (entity, rate FLOAT32 NOT NULL);
CREATE TABLE armour (entity, plates INT32 NOT NULL);
CREATE TABLE gun (
    entity,
    ammunition TEXT NOT NULL REFERENCES item (id),
    reach      FLOAT32 NOT NULL,
    reload     INT32 NOT NULL,
    wait       INT32 NOT NULL DEFAULT 0,
    shots      INT32 NOT NULL DEFAULT 0
);

CREATE CONTENT TABLE item (id TEXT NOT NULL PRIMARY KEY, weight FLOAT32 NOT NULL, damage INT32 NOT NULL DEFAULT 0);
INSERT INTO item VALUES ('shell', 20, 30), ('rocket', 8, 14), ('fuel', 50, 0);

-- Each kind of thing that a vehicle carries is an entity of its own.
CREATE TABLE cargo (
    entity,
    carrier ENTITY NOT NULL REFERENCES ENTITY ON DELETE DESTROY,
    item    TEXT NOT NULL REFERENCES item (id),
    count   INT32 NOT NULL CHECK (count >= 0),
    UNIQUE (carrier, item)
);

-- The collider is state. The physics engine's handle for it is not.
CREATE TABLE collider (entity, radius FLOAT32 NOT NULL);
CREATE TRANSIENT TABLE body (entity, handle INTEGER NOT NULL);

CREATE PREFAB tank AS vehicle(kind = 'tank', hp = 100), transform, pose, collider(radius = 3), drives(speed = 8), turns(rate = 0.3),
    armour(plates = 8);
SPAWN inactive, mount(parent = entity), transform(position_x = -0.5, position_z = 2), pose, turns(rate = 1.5),
    gun(ammunition = 'shell', reach = 25, reload = 90) FROM prefab WHERE name = 'tank';
SPAWN inactive, cargo(carrier = entity, item = 'shell', count = 20) FROM prefab WHERE name = 'tank';

CREATE PREFAB helicopter AS vehicle(kind = 'helicopter', hp = 70), transform, pose, collider(radius = 4), flies(speed = 18, altitude = 15),
    turns(rate = 0.5);
SPAWN inactive, cargo(carrier = entity, item = 'fuel', count = 4) FROM prefab;
