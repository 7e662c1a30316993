-- pgbench -n -f row_cast.sql -D source=w.events
SELECT sum(octet_length(t::text)) FROM :source t;
