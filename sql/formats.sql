-- The formats and options that core does not have.
LOAD 'fastcopy';
CREATE TEMP TABLE t AS
	SELECT '=2+3' AS "@a", '@home' AS b, -4.5 AS c, 'say "hi"' AS d, ARRAY[1, NULL] AS e;

COPY t TO STDOUT (FORMAT csv, HEADER, ESCAPE_FORMULAS);
COPY t TO STDOUT (FORMAT csv, DECIMAL ',');
COPY t TO STDOUT (FORMAT csv, DECIMAL ',', DELIMITER ';');
SELECT encode(string_agg(chunk, ''), 'escape') =
	   E'\\357\\273\\277b,c\r\n''@home,-4.5\r\n' AS as_expected
FROM fastcopy_stream('SELECT b, c FROM t', 'format excel') chunk;

COPY t TO STDOUT (FORMAT 'json');
COPY (SELECT fastcopy_csv(t) FROM t) TO STDOUT (FORMAT raw);

\set VERBOSITY sqlstate
COPY t TO STDOUT (FORMAT raw);
COPY t TO STDOUT (FORMAT 'json', HEADER);
COPY t TO STDOUT (BOM);
