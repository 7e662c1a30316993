-- COPY TO, once the library is loaded.  Mode "require" proves who ran it.
LOAD 'fastcopy';
SET fastcopy.mode = require;
CREATE TEMP TABLE t (id int, note text, twice int GENERATED ALWAYS AS (id * 2) STORED);
INSERT INTO t VALUES (1, 'plain'), (2, E'tab\tand "quote", comma'), (3, ''), (4, NULL);

COPY t TO STDOUT;
SELECT engine, reason, workers, rows, bytes FROM fastcopy_last();
COPY t (note) TO STDOUT (FORMAT csv, HEADER, NULL 'NA');
COPY t TO STDOUT WITH DELIMITER ';' CSV QUOTE '''' FORCE QUOTE id;

-- Only a query has the generated column.
COPY (TABLE t) TO STDOUT (FORMAT csv);
COPY (UPDATE t SET id = -id WHERE id = 1 RETURNING *) TO STDOUT (FORMAT csv);

-- Rows before an error arrive.
COPY (SELECT 6 / i FROM generate_series(2, 0, -1) i) TO STDOUT;

\set VERBOSITY sqlstate
COPY t (twice) TO STDOUT;
COPY t TO STDOUT (QUOTE '"');

SET fastcopy.mode = off;
COPY t (id) TO STDOUT;
SELECT engine, reason FROM fastcopy_last();
COPY t TO STDOUT (FORMAT 'json');
