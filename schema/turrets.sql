-- Every tower, missile and tank is made of two behaviours: `mover` and `launcher`.

CREATE SINGLETON TABLE battle (
    random INTEGER NOT NULL DEFAULT 1,
    creeps INTEGER NOT NULL DEFAULT 100,
    killed INTEGER NOT NULL DEFAULT 0,
    leaked INTEGER NOT NULL DEFAULT 0
);

-- It faces along (dx, dy), which has length 1.
CREATE TABLE position (
    entity,
    x  FLOAT32 NOT NULL DEFAULT 0,
    y  FLOAT32 NOT NULL DEFAULT 0,
    dx FLOAT32 NOT NULL DEFAULT 1,
    dy FLOAT32 NOT NULL DEFAULT 0
);
CREATE SPATIAL INDEX position_grid ON position (x, y) CELL 8;

CREATE TABLE unit (entity, kind TEXT NOT NULL, team ENUM ('towers', 'creeps') NOT NULL DEFAULT 'towers');
CREATE TABLE health (entity, hp FLOAT32 NOT NULL);

-- Where its target is: the nearest enemy in sight, or a point one step ahead or to its left.
-- With no enemy in sight, a missile flies on and anything else waits.
CREATE TABLE aim (
    entity,
    at       ENUM ('enemy', 'ahead', 'left') NOT NULL DEFAULT 'enemy',
    sight    FLOAT32 NOT NULL DEFAULT 20,
    dx       FLOAT32 NOT NULL DEFAULT 0,
    dy       FLOAT32 NOT NULL DEFAULT 0,
    distance FLOAT32
);

-- While the target is between `nearest` and `farthest`, turn toward it and move.
CREATE TABLE mover (
    entity,
    speed    FLOAT32 NOT NULL DEFAULT 0,
    turn     FLOAT32 NOT NULL DEFAULT 0,
    nearest  FLOAT32 NOT NULL DEFAULT 0,
    farthest FLOAT32 NOT NULL DEFAULT 1000
);

-- While the target is between `nearest` and `farthest`, launch a projectile every `cooldown` seconds.
CREATE TABLE launcher (
    entity,
    projectile TEXT NOT NULL REFERENCES prefab (name),
    cooldown   FLOAT32 NOT NULL DEFAULT 1,
    nearest    FLOAT32 NOT NULL DEFAULT 0,
    farthest   FLOAT32 NOT NULL DEFAULT 10,
    wait       FLOAT32 NOT NULL DEFAULT 0
);

CREATE TABLE projectile (
    entity,
    damage FLOAT32 NOT NULL,
    life   FLOAT32 NOT NULL DEFAULT 2,
    tower  ENTITY REFERENCES ENTITY ON DELETE SET NULL
);
CREATE TABLE score (entity, dealt REAL NOT NULL DEFAULT 0);

-- What has a `sensor` makes a contact with each creep that its collider overlaps.
CREATE TABLE circle (entity, radius FLOAT32 NOT NULL);
CREATE TABLE box (entity, half_width FLOAT32 NOT NULL, half_height FLOAT32 NOT NULL);
CREATE TABLE sensor (entity, slows BOOL8 NOT NULL DEFAULT FALSE);
CREATE TABLE contact (
    entity,
    sensor ENTITY NOT NULL REFERENCES ENTITY ON DELETE DESTROY,
    body   ENTITY NOT NULL REFERENCES ENTITY ON DELETE DESTROY
);

-- Filled by --towers, in the units of the game that the file comes from.
CREATE CONTENT TABLE tower_kind (
    id             INTEGER PRIMARY KEY,
    name_english   TEXT NOT NULL,
    attack_enabled BOOL8 NOT NULL DEFAULT TRUE,
    attack_range   FLOAT32 NOT NULL CHECK (attack_range >= 0),
    attack_cd      FLOAT32 NOT NULL CHECK (attack_cd > 0),
    dmg_min        FLOAT32 NOT NULL,
    dmg_max        FLOAT32 NOT NULL,
    missile_speed  FLOAT32 NOT NULL CHECK (missile_speed > 0)
);

CREATE VIEW best_towers AS
SELECT kind AS tower, CAST(dealt AS INTEGER) AS damage FROM unit JOIN score USING (entity)
WHERE entity NOT IN (SELECT entity FROM inactive) ORDER BY dealt DESC, entity LIMIT 10;

CREATE PREFAB arrow AS unit(kind = 'arrow'), position, aim(at = 'ahead'), mover(speed = 25), projectile(damage = 4, life = 0.6),
    circle(radius = 0.1), sensor;
CREATE PREFAB cannonball AS LIKE 'arrow', unit(kind = 'cannonball'), mover(speed = 12), projectile(damage = 20, life = 1.4),
    circle(radius = 0.6);
CREATE PREFAB fireball AS LIKE 'arrow', unit(kind = 'fireball'), aim(at = 'enemy'), mover(speed = 10, turn = 8),
    projectile(damage = 12, life = 3);
CREATE PREFAB missile AS LIKE 'fireball', unit(kind = 'missile'), mover(speed = 4, turn = 3), projectile(damage = 0, life = 5),
    launcher(projectile = 'arrow', cooldown = 0.3, farthest = 8);

CREATE PREFAB archer AS unit(kind = 'archer'), position, aim, mover(turn = 12), launcher(projectile = 'arrow', cooldown = 0.4), score;
CREATE PREFAB cannon AS LIKE 'archer', unit(kind = 'cannon'), mover(turn = 3),
    launcher(projectile = 'cannonball', cooldown = 1.5, nearest = 3, farthest = 14);
CREATE PREFAB mage AS LIKE 'archer', unit(kind = 'mage'), launcher(projectile = 'fireball', cooldown = 1, farthest = 16);
CREATE PREFAB spinner AS LIKE 'archer', unit(kind = 'spinner'), aim(at = 'left'), mover(turn = 4), launcher(cooldown = 0.08);
CREATE PREFAB silo AS LIKE 'mage', unit(kind = 'silo'), launcher(projectile = 'missile', cooldown = 2.5);
CREATE PREFAB tank AS LIKE 'cannon', unit(kind = 'tank'), aim(sight = 40), mover(speed = 4, nearest = 4), launcher(nearest = 0);

CREATE PREFAB runner AS unit(kind = 'runner', team = 'creeps'), position, aim(at = 'ahead'), mover(speed = 4), health(hp = 30),
    circle(radius = 0.5);
CREATE PREFAB wagon AS unit(kind = 'wagon', team = 'creeps'), position, aim(at = 'ahead'), mover(speed = 2), health(hp = 120),
    box(half_width = 1, half_height = 0.5);
CREATE PREFAB mud AS unit(kind = 'mud'), position, box(half_width = 2, half_height = 2), sensor(slows = TRUE);
