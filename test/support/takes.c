/*
 * takes.c
 *		A module for the tests that asks a reader whether it takes a field.
 */
#include "postgres.h"

#include "types/reader.h"

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(takes);

/* The arguments are a type, its typmod, whether in binary, and the field. */
Datum
takes(PG_FUNCTION_ARGS)
{
	bytea *field = PG_GETARG_BYTEA_PP(3);
	size_t len = VARSIZE_ANY_EXHDR(field);
	char *copy = memcpy(palloc0(len + FC_SIMD_SLACK), VARDATA_ANY(field), len);
	FcArena arena;
	FcReader reader;
	Datum value;

	fc_arena_init(&arena);
	fc_reader_init(&reader, PG_GETARG_OID(0), PG_GETARG_INT32(1),
				   PG_GETARG_BOOL(2), &arena, fc_simd_kernels(FC_SIMD_SCALAR));
	PG_RETURN_BOOL(fc_read(&reader, copy, len, &value));
}
