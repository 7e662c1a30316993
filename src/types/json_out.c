/*
 * json_out.c
 *		Writers for json and jsonb, and the strings of any JSON output.
 *
 * jsonb is read in place.  A value with a short header is not aligned, so all
 * loads go through memcpy().
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/jsonb.h"

#include "types/field_out.h"
#include "types/numeric_out.h"
#include "types/string_out.h"

/* JSON can grow sixfold, so long strings reserve their space piece by piece. */
#define STRING_PIECE ((size_t) 256 * 1024)

/* We recurse where the server iterates, so deeper values are left to it. */
#define MAX_JSONB_DEPTH 128

#define JSONB_SEND_VERSION 1

/* A position among the children of a jsonb container. */
typedef struct Cursor
{
	const char *entry; /* the next JEntry */
	const char *data;  /* where the first child starts */
	uint32 offset;	   /* from there to the next child */
} Cursor;

typedef struct JsonbOutput
{
	FcBuffer *out;
	const FcKernels *kernels;
	const char *readable;
} JsonbOutput;

static bool write_container(const JsonbOutput *output, const char *container,
							int depth);

static pg_attribute_always_inline void
write_string(FcBuffer *out, FcSpan span, const FcKernels *kernels)
{
	fc_buffer_append_char(out, '"');
	while (span.len > 0)
	{
		size_t len = Min(span.len, STRING_PIECE);
		char *end = kernels->escape_json(fc_buffer_reserve(out, 6 * len),
										 span.data, len, span.readable);

		if (unlikely(end == NULL))
		{
			span = fc_span_until_nul(span);
			continue;
		}
		fc_buffer_commit(out, end);
		span.data += len;
		span.len -= len;
	}
	fc_buffer_append_char(out, '"');
}

void
fc_write_json_string(FcBuffer *out, FcSpan span, const FcKernels *kernels)
{
	write_string(out, span, kernels);
}

void
fc_write_json_line(FcBuffer *out, FcSpan span)
{
	size_t start = fc_buffer_length(out);

	span = fc_span_until_nul(span);
	fc_buffer_append(out, span.data, span.len);
	for (const char *line_end = "\n\r"; *line_end != '\0'; line_end++)
	{
		char *found = out->data + start;

		while ((found = memchr(found, *line_end, out->pos - found)) != NULL)
			*found = ' ';
	}
}

static inline uint32
load32(const char *src)
{
	uint32 value;

	memcpy(&value, src, sizeof(value));
	return value;
}

/* Steps over a child and returns its JEntry. */
static inline JEntry
advance(Cursor *cursor)
{
	JEntry entry = load32(cursor->entry);

	cursor->entry += sizeof(JEntry);
	JBE_ADVANCE_OFFSET(cursor->offset, entry);
	return entry;
}

/* Writes the next child.  Returns false to leave the value to the server. */
static pg_attribute_always_inline bool
write_child(const JsonbOutput *output, Cursor *cursor, int depth)
{
	uint32 start = cursor->offset;
	JEntry entry = advance(cursor);
	const char *aligned = cursor->data + INTALIGN(start);

	if (JBE_ISSTRING(entry))
		write_string(output->out,
					 (FcSpan){cursor->data + start, cursor->offset - start,
							  output->readable},
					 output->kernels);
	else if (JBE_ISNUMERIC(entry))
	{
		/* Containers copy a numeric as they get it, nearly always unpacked. */
		if (!VARATT_IS_4B_U(aligned))
			return false;
		aligned += VARHDRSZ;
		return fc_write_stored_numeric(output->out, aligned,
									   cursor->data + cursor->offset - aligned);
	}
	else if (JBE_ISCONTAINER(entry))
		return write_container(output, aligned, depth + 1);
	else if (JBE_ISBOOL_FALSE(entry))
		fc_buffer_append(output->out, "false", 5);
	else
		fc_buffer_append(output->out, JBE_ISNULL(entry) ? "null" : "true", 4);
	return true;
}

/* Mirrors JsonbToCString(). */
static bool
write_container(const JsonbOutput *output, const char *container, int depth)
{
	FcBuffer *out = output->out;
	uint32 header = load32(container);
	uint32 count = header & JB_CMASK;
	bool is_object = (header & JB_FOBJECT) != 0;
	const char *entries = container + sizeof(header);
	Cursor keys = {entries,
				   entries + sizeof(JEntry) * count * (is_object ? 2 : 1), 0};
	Cursor values = keys;

	if (depth > MAX_JSONB_DEPTH)
		return false;
	if (header & JB_FSCALAR)
		return write_child(output, &values, depth);

	/* An object stores all its keys, then all its values. */
	if (is_object)
		for (uint32 i = 0; i < count; i++)
			advance(&values);

	fc_buffer_append_char(out, is_object ? '{' : '[');
	for (uint32 i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (i > 0)
			fc_buffer_append(out, ", ", 2);
		if (is_object)
		{
			uint32 start = keys.offset;

			advance(&keys);
			write_string(out,
						 (FcSpan){keys.data + start, keys.offset - start,
								  output->readable},
						 output->kernels);
			fc_buffer_append(out, ": ", 2);
		}
		if (!write_child(output, &values, depth))
			return false;
	}
	fc_buffer_append_char(out, is_object ? '}' : ']');
	return true;
}

static void
write_jsonb(FcBuffer *out, Datum value, FcWriter *writer)
{
	size_t start = fc_buffer_length(out);
	FcSpan span = fc_varlena_span(value);
	JsonbOutput output = {out, writer->env->kernels, span.readable};
	bool binary = writer->syntax == FC_SYNTAX_BINARY;

	if (binary)
		fc_buffer_append_char(out, JSONB_SEND_VERSION);
	if ((binary && writer->env->client_converts) ||
		!write_container(&output, span.data, 0))
	{
		fc_buffer_truncate(out, start);
		fc_write_fallback(out, value, writer);
	}
}

static void
write_json_on_one_line(FcBuffer *out, Datum value, FcWriter *writer)
{
	fc_write_json_line(out, fc_varlena_span(value));
}

const FcType fc_json_types[] = {
	{
		F_JSONB_OUT,
		.text = {.write = write_jsonb},
		.binary = {.write = write_jsonb},
		.json = {.write = write_jsonb},
	},
	{
		F_JSON_OUT,
		.text = FC_STRING_METHODS,
		.binary = FC_STRING_METHODS,
		.json = {.write = write_json_on_one_line},
	},
	{InvalidOid},
};
