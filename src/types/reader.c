/*
 * reader.c
 *		Which reader serves which type, and the memory for their values.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "compat_readers.h"
#include "types/reader.h"

void
fc_arena_init(FcArena *arena)
{
	arena->first_block = palloc(FC_ARENA_BLOCK_SIZE + FC_SIMD_SLACK);
	fc_arena_reset(arena);
}

void
fc_arena_grow(FcArena *arena, size_t size)
{
	size = Max(MAXALIGN(size), FC_ARENA_BLOCK_SIZE);
	arena->pos = palloc_extended(size + FC_SIMD_SLACK, MCXT_ALLOC_HUGE);
	arena->end = arena->pos + size;
}

static bool
decline(FcReader *reader, const char *src, size_t len, Datum *value)
{
	return false;
}

void
fc_reader_init(FcReader *reader, Oid type, int32 typmod, bool binary,
			   FcArena *arena, const FcKernels *kernels)
{
	*reader = (FcReader){.read = decline,
						 .arena = arena,
						 .digits = kernels->digits,
						 .typmod = typmod,
						 .context = CurrentMemoryContext};
	reader->type = getBaseTypeAndTypmod(type, &reader->typmod);
	if (reader->type != type)
		reader->domain = type;
}

bool
fc_reader_check(FcReader *reader, Datum value, Node *escontext)
{
	return fc_compat_domain_check(value, reader->domain, &reader->domain_state,
								  reader->context, escontext);
}
