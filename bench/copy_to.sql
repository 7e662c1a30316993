-- pgbench -n -f copy_to.sql -D source=w.events -D path=/dev/null -D options='FORMAT csv'
COPY :source TO ':path' (:options);
