-- Rows as text and as binary tuples.
\pset format unaligned
\pset tuples_only on
CREATE TEMP TABLE t ("dir,name" text, "say ""x""" text);
INSERT INTO t VALUES ('D:\logs', 'two words'), ('', NULL), ('a,b', '"');

SELECT fastcopy_csv_header(NULL::t);
SELECT fastcopy_csv(t) FROM t;
SELECT fastcopy_csv(t, $$delimiter ';', null 'NA', force_quote ("dir,name")$$) FROM t;
SELECT fastcopy_text(t, $$delimiter ','$$) FROM t;
SELECT fastcopy_binary(ROW(1::int2, NULL::text, 'ab'::text));
SELECT fastcopy_csv_agg(t, 'header' ORDER BY "dir,name") FROM t;

-- The type of a record may change from one call to the next.
SELECT fastcopy_csv(CASE WHEN i = 2 THEN ROW(true, 'a b'::text) ELSE ROW(i) END)
FROM generate_series(1, 3) i;

SELECT fastcopy_text(E'two\nlines'::text), fastcopy_text(NULL::int);
SELECT fastcopy_uuid_out('0123456789ABCDEF0123456789ABCDEF');
SELECT fastcopy_array_out('[0:1][1:2]={{a,"b c"},{NULL,"NULL"}}'::text[]);

\set VERBOSITY sqlstate
SELECT fastcopy_csv(t, 'nonsense') FROM t;
SELECT fastcopy_csv(t, 'header') FROM t;
SELECT fastcopy_csv(t, $$null ''); DROP TABLE t; --$$) FROM t;
