-- pgbench -n -f copy_to_program.sql -D source=w.events -D program=gzip -D path=/dev/null
COPY :source TO PROGRAM ':program > :path' (FORMAT csv);
