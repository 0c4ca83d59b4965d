CREATE TABLE item (id INTEGER PRIMARY KEY, parent INTEGER, name TEXT, price INTEGER);
WITH RECURSIVE counter (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < $ROWS)
INSERT INTO item
SELECT n, n * 7919 % $ROWS + 1, printf('item-%08x', n * 2654435761 % 4294967296), n * 31 % 1000
FROM counter;

CREATE INDEX item_by_parent ON item (parent);
CREATE INDEX item_by_name ON item (name);

SELECT parent.price % 10, count(*), sum(child.price), max(child.name)
FROM item AS parent JOIN item AS child ON child.parent = parent.id
GROUP BY 1 ORDER BY 1;
