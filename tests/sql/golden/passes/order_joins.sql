EXPLAIN SELECT hp FROM health h, target t WHERE h.entity = t.enemy;
EXPLAIN SELECT count(*) FROM health h, target t WHERE h.entity = t.enemy;
EXPLAIN SELECT name, hp FROM team JOIN health ON health.team = team.id;
SELECT name, hp FROM team JOIN health ON health.team = team.id WHERE health.entity < 7;
EXPLAIN SELECT name, hp FROM team LEFT JOIN health ON health.team = team.id;
