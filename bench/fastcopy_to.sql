-- pgbench -n -f fastcopy_to.sql -D source=w.events -D path=/dev/null -D options='FORMAT csv'
SELECT * FROM fastcopy_to('TABLE :source', ':path', ':options');
