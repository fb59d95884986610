EXPLAIN SELECT entity FROM health ORDER BY hp DESC LIMIT 3;
CREATE INDEX by_hp ON health (hp);
EXPLAIN SELECT entity FROM health WHERE team = 2 ORDER BY hp DESC LIMIT 3;
SELECT entity FROM health WHERE team = 2 ORDER BY hp DESC LIMIT 3;
EXPLAIN SELECT entity FROM health ORDER BY hp DESC;
EXPLAIN SELECT min(hp) FROM health;
EXPLAIN SELECT name, hp FROM health LEFT JOIN team ON team.id = health.team ORDER BY hp LIMIT 3;
