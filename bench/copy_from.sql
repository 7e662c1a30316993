-- COPY FROM a file.  With the condition "WHERE false", only parsing and converting.
COPY :target FROM ':file' (:options) :condition;
