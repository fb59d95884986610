EXPLAIN SELECT hp FROM health JOIN position USING (entity) WHERE hp < 10 AND x + y > 3;
EXPLAIN SELECT hp FROM health h JOIN team t ON t.id = h.team WHERE name = 'red' AND hp < 10 AND hp > t.id;
EXPLAIN SELECT hp FROM health h LEFT JOIN team t ON t.id = h.team AND name > 'h' AND hp < 9 WHERE name IS NULL;
EXPLAIN SELECT hp FROM health WHERE ? > 0 AND random() > 0;
