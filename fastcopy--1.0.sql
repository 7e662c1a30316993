\echo Use "CREATE EXTENSION fastcopy" to load this file. \quit

CREATE FUNCTION fastcopy_from(target regclass, path text, options text DEFAULT '')
RETURNS bigint
AS 'MODULE_PATHNAME' LANGUAGE C STRICT VOLATILE;

CREATE FUNCTION fastcopy_last(OUT engine text, OUT reason text, OUT simd text,
    OUT workers integer, OUT rows bigint, OUT bytes bigint)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL RESTRICTED;
