-- pgbench -n -f row_function.sql -D source=w.events
SELECT sum(octet_length(fastcopy_csv(t))) FROM :source t;
