/*
 * buffer.c
 *		A growing byte buffer.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/memutils.h"

#include "base/buffer.h"

/*
 * A buffer holds a chunk of rows, the last of which may have the full size that
 * core allows.  Its users check that limit exactly; this one only stops a
 * runaway value, such as nested composites that double their quotes at every
 * level, before it exhausts memory.
 */
#define MAX_CONTENTS (MaxAllocSize + (size_t) 16 * 1024 * 1024)

void
fc_buffer_init(FcBuffer *buffer, size_t size)
{
	buffer->data = buffer->pos = palloc(size + FC_SIMD_SLACK);
	buffer->end = buffer->data + size;
}

void
fc_buffer_grow(FcBuffer *buffer, size_t needed)
{
	size_t length = fc_buffer_length(buffer);
	size_t doubled = 2 * (size_t) (buffer->end - buffer->data);
	size_t size = Max(length + needed, Min(doubled, MAX_CONTENTS + needed));

	if (length > MAX_CONTENTS)
		fc_buffer_too_long();

	buffer->data = repalloc_huge(buffer->data, size + FC_SIMD_SLACK);
	buffer->pos = buffer->data + length;
	buffer->end = buffer->data + size;
}

void
fc_buffer_too_long(void)
{
	ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("output exceeds the maximum allowed length"),
					errdetail("A row or value cannot be longer than 1 GB.")));
}

Datum
fc_make_varlena(const char *data, size_t len)
{
	if (len > MaxAllocSize - VARHDRSZ)
		fc_buffer_too_long();
	return PointerGetDatum(cstring_to_text_with_len(data, (int) len));
}
