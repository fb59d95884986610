EXPLAIN SELECT team, avg(x) FROM health JOIN position USING (entity) GROUP BY team;
EXPLAIN SELECT hp FROM health h, target t, position p WHERE p.entity = t.entity AND t.entity = h.entity;
EXPLAIN SELECT hp, enemy FROM health LEFT JOIN target USING (entity);
EXPLAIN SELECT hp FROM health h LEFT JOIN target t ON t.entity = h.entity WHERE t.entity IS NULL;
SELECT count(*) FROM health h LEFT JOIN target t ON t.entity = h.entity WHERE t.entity IS NULL;
EXPLAIN SELECT hp FROM health h LEFT JOIN target t ON t.entity = h.entity AND enemy > 2;
