\echo Use "CREATE EXTENSION fastcopy" to load this file. \quit

-- Rows and values.  They are STABLE because output follows settings such as
-- DateStyle and TimeZone.

CREATE FUNCTION fastcopy_row_support(internal) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE C STRICT IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION fastcopy_fields(text, text, text[], VARIADIC "any") RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;

COMMENT ON FUNCTION fastcopy_fields IS
    'internal: what the planner calls in place of fastcopy_csv or fastcopy_text';

CREATE FUNCTION fastcopy_csv(record, options text DEFAULT '') RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C STRICT STABLE PARALLEL SAFE
SUPPORT fastcopy_row_support;

CREATE FUNCTION fastcopy_text(anyelement, options text DEFAULT '') RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE
SUPPORT fastcopy_row_support;

CREATE FUNCTION fastcopy_binary(record) RETURNS bytea
AS 'MODULE_PATHNAME' LANGUAGE C STRICT STABLE PARALLEL SAFE;

CREATE FUNCTION fastcopy_csv_header(record, options text DEFAULT '') RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;

CREATE FUNCTION fastcopy_uuid_out(uuid) RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C STRICT STABLE PARALLEL SAFE;

CREATE FUNCTION fastcopy_array_out(anyarray) RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C STRICT STABLE PARALLEL SAFE;

-- The aggregate.  It has no combine function, which would shuffle the rows.

CREATE FUNCTION fastcopy_csv_agg_transfn(internal, record) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;

CREATE FUNCTION fastcopy_csv_agg_transfn(internal, record, text) RETURNS internal
AS 'MODULE_PATHNAME' LANGUAGE C STABLE PARALLEL SAFE;

CREATE FUNCTION fastcopy_csv_agg_finalfn(internal) RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C STRICT IMMUTABLE PARALLEL SAFE;

CREATE AGGREGATE fastcopy_csv_agg(record) (
    SFUNC = fastcopy_csv_agg_transfn,
    STYPE = internal,
    FINALFUNC = fastcopy_csv_agg_finalfn,
    PARALLEL = SAFE
);

CREATE AGGREGATE fastcopy_csv_agg(record, options text) (
    SFUNC = fastcopy_csv_agg_transfn,
    STYPE = internal,
    FINALFUNC = fastcopy_csv_agg_finalfn,
    PARALLEL = SAFE
);

-- COPY as functions.  Each checks the privileges that the statement would.

CREATE FUNCTION fastcopy_to(query text, path text, options text DEFAULT '')
RETURNS TABLE (file text, rows bigint, bytes bigint)
AS 'MODULE_PATHNAME' LANGUAGE C STRICT VOLATILE ROWS 1;

CREATE FUNCTION fastcopy_stream(query text, options text DEFAULT '')
RETURNS SETOF bytea
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;

CREATE FUNCTION fastcopy_stream(query text, options text, VARIADIC parameters "any")
RETURNS SETOF bytea
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE;

CREATE FUNCTION fastcopy_from(target regclass, path text, options text DEFAULT '')
RETURNS bigint
AS 'MODULE_PATHNAME' LANGUAGE C STRICT VOLATILE;

CREATE FUNCTION fastcopy_last(OUT engine text, OUT reason text, OUT simd text,
    OUT workers integer, OUT rows bigint, OUT bytes bigint)
AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL RESTRICTED;
