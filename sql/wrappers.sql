-- fastcopy_to() and fastcopy_stream().
CREATE TEMP TABLE t AS SELECT i, 'a,b' AS s FROM generate_series(1, 3) i;

SELECT * FROM fastcopy_to('TABLE t', '/dev/null', 'format csv, header');
SELECT engine, rows, bytes FROM fastcopy_last();

\pset format unaligned
\pset tuples_only on
SELECT encode(string_agg(chunk, ''), 'escape')
FROM fastcopy_stream('TABLE t', 'format csv, header') chunk;
SELECT encode(string_agg(chunk, ''), 'escape')
FROM fastcopy_stream('SELECT i, $2 FROM t WHERE i > $1', 'format csv', 1, 'x''y'::text) chunk;

\set VERBOSITY sqlstate
SELECT fastcopy_to('TABLE t', 'relative');
SELECT fastcopy_to('TABLE nowhere', '/dev/null');
SELECT fastcopy_stream('DELETE FROM t', '');

-- Both run with the caller's privileges.
SET ROLE pg_monitor;
SELECT fastcopy_to('SELECT 1', '/dev/null');
SELECT fastcopy_stream('TABLE t', '');
