/*
 * import_binary.c
 *		Parsing the binary format.  Mirrors NextCopyFrom().
 */
#include "postgres.h"

#include "port/pg_bswap.h"
#include "utils/memutils.h"

#include "exec/import_state.h"

#define TRAILER (-1)
#define NULL_SIZE (-1)

static inline int
peek_int16(const char *bytes)
{
	uint16 value;

	memcpy(&value, bytes, sizeof(value));
	return (int16) pg_ntoh16(value);
}

static inline int32
peek_int32(const char *bytes)
{
	uint32 value;

	memcpy(&value, bytes, sizeof(value));
	return (int32) pg_ntoh32(value);
}

/* Gets len bytes on view, or returns false if the input ends first. */
static bool
require(FcImport *import, size_t len)
{
	while (fc_window_length(&import->window) < len)
		if (fc_import_extend(import) != FC_WINDOW_MORE)
			return false;
	return true;
}

static const char *
take(FcImport *import, size_t len)
{
	if (!require(import, len))
		ereport(ERROR, (errcode(ERRCODE_BAD_COPY_FILE_FORMAT),
						errmsg("unexpected EOF in COPY data")));
	import->window.start += len;
	return import->window.start - len;
}

static FcText
take_field(FcImport *import)
{
	int32 size = peek_int32(take(import, sizeof(int32)));

	if (size == NULL_SIZE)
		return (FcText){NULL, 0};
	if (size < 0)
		ereport(ERROR, (errcode(ERRCODE_BAD_COPY_FILE_FORMAT),
						errmsg("invalid field size")));

	/* This refuses a size past the limit before any of it is read. */
	if (!AllocSizeIsValid((Size) size + 1))
	{
		resetStringInfo(&import->argument);
		enlargeStringInfo(&import->argument, size);
	}
	return (FcText){take(import, size), size};
}

static bool
find_row(FcImport *import)
{
	int nfields;

	import->at.line++;
	if (!require(import, sizeof(int16)))
		return false;

	nfields = peek_int16(import->window.start);
	if (nfields == TRAILER)
	{
		if (require(import, sizeof(int16) + 1))
			ereport(ERROR, (errcode(ERRCODE_BAD_COPY_FILE_FORMAT),
							errmsg("received copy data after EOF marker")));
		return false;
	}
	if (nfields != import->ncolumns)
		ereport(ERROR, (errcode(ERRCODE_BAD_COPY_FILE_FORMAT),
						errmsg("row field count is %d, expected %d", nfields,
							   import->ncolumns)));

	/* Reading counts the row, since not every row is looked for. */
	import->at.line--;
	return true;
}

static bool
read_row(FcImport *import, Datum *values, bool *nulls)
{
	FcWindow *window = &import->window;
	FcColumn *column = import->columns;
	char *next = window->start + sizeof(int16);

	import->at.line++;
	for (; column < import->columns + import->ncolumns; column++)
	{
		/* At worst this reads slack, and then the field does not fit. */
		int32 size = peek_int32(next);
		char *field = next + sizeof(int32);

		if (likely(column->plain))
		{
			if (size == NULL_SIZE && field <= window->end)
			{
				next = field;
				continue;
			}
			if (size >= 0 && size <= window->end - field &&
				fc_read(&column->reader, field, size, &values[column->index]))
			{
				nulls[column->index] = false;
				next = field + size;
				continue;
			}
		}

		window->start = next;
		import->at.column = column->name;
		fc_column_receive(import, column, take_field(import), values, nulls);
		import->at.column = NULL;
		next = window->start;
	}

	window->start = next;
	return fc_window_length(window) >= sizeof(int16) &&
		   peek_int16(next) == import->ncolumns;
}

const FcParser fc_binary_parser = {
	.begin = fc_core_read_binary_header,
	.find = find_row,
	.read = read_row,
};
