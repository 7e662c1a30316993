/*
 * reader.h
 *		Turning a field of COPY's input into a Datum.
 *
 * A reader knows the common spellings of one type.  It yields exactly the Datum
 * that the type's input or receive function would, or declines, and the caller
 * then calls that function.  It never reports bad input itself.
 *
 * A field is a pointer and a length, followed by FC_SIMD_SLACK readable bytes
 * of any value.  A text field is unescaped, valid in the server's encoding and
 * free of NUL bytes.  A binary field is as it came.  NULLs are the caller's.
 */
#ifndef FC_READER_H
#define FC_READER_H

#include "fmgr.h"

#include "simd/simd.h"

/*
 * Where the values of one row live.  A row that outgrows the first block
 * continues in CurrentMemoryContext, which the caller resets between rows.
 */
typedef struct FcArena
{
	char *pos; /* MAXALIGNed */
	char *end; /* likewise; FC_SIMD_SLACK bytes follow */
	char *first_block;
} FcArena;

#define FC_ARENA_BLOCK_SIZE ((size_t) 64 * 1024)

typedef struct FcReader FcReader;

/* Returns false to decline. */
typedef bool (*FcReadFunction)(FcReader *reader, const char *src, size_t len,
							   Datum *value);

struct FcReader
{
	FcReadFunction read;	  /* never NULL, but may decline everything */
	FcReadFunction read_text; /* for binary forms that hold text */
	FcArena *arena;
	const FcKernels *kernels;
	Oid type;	  /* with domains looked through */
	int32 typmod; /* likewise */
	void *state;  /* the read function's own */
	MemoryContext context;

	Oid domain; /* if valid, a value read must pass fc_reader_check() */
	void *domain_state;
};

/* The first block is allocated in the current memory context. */
extern void fc_arena_init(FcArena *arena);

extern void fc_arena_grow(FcArena *arena, size_t size);

/* Ends the life of all values.  Call it before each row. */
static inline void
fc_arena_reset(FcArena *arena)
{
	arena->pos = arena->first_block;
	arena->end = arena->first_block + FC_ARENA_BLOCK_SIZE;
}

/* Returns where to write up to "size" bytes, and slack after them. */
static inline char *
fc_arena_reserve(FcArena *arena, size_t size)
{
	if (unlikely((size_t) (arena->end - arena->pos) < size))
		fc_arena_grow(arena, size);
	return arena->pos;
}

/* Keeps the first "size" bytes of the last reservation, as a value. */
static inline Datum
fc_arena_commit(FcArena *arena, size_t size)
{
	char *start = arena->pos;

	arena->pos += MAXALIGN(size);
	return PointerGetDatum(start);
}

static inline void *
fc_arena_alloc(FcArena *arena, size_t size)
{
	fc_arena_reserve(arena, size);
	return DatumGetPointer(fc_arena_commit(arena, size));
}

/*
 * Chooses the reader for a column.  Its state stays in the memory context that
 * is current here.
 */
extern void fc_reader_init(FcReader *reader, Oid type, int32 typmod,
						   bool binary, FcArena *arena,
						   const FcKernels *kernels);

/* Returns false to decline. */
static inline bool
fc_read(FcReader *reader, const char *src, size_t len, Datum *value)
{
	return reader->read(reader, src, len, value);
}

/*
 * Checks a value that fc_read() gave against the constraints of reader->domain.
 * This runs users' code and raises the errors of domain_in(), so set the error
 * context first.  Returns false after a soft error, if escontext allows those.
 */
extern bool fc_reader_check(FcReader *reader, Datum value,
							struct Node *escontext);

#endif /* FC_READER_H */
