/*
 * escape_impl.h
 *		Escaping and quoting.  Include a vec_*.h first; see simd.h for the
 *		contracts.
 */
#include "simd/block_impl.h"

/*
 * Escapes the first n lanes of v and returns the end of the output, or NULL if
 * one of them is NUL.
 */
typedef char *(*FcBlockEscaper)(char *dst, FcVec v, size_t n, const void *arg);

FC_VEC_INLINE char *
escape_blocks(char *dst, const char *src, size_t len, const char *readable,
			  FcBlockEscaper escape_block, const void *arg)
{
	for (; len > FC_VEC_BYTES; len -= FC_VEC_BYTES, src += FC_VEC_BYTES)
	{
		dst = escape_block(dst, vec_load(src), FC_VEC_BYTES, arg);
		if (dst == NULL)
			return NULL;
	}
	return escape_block(dst, load_tail(src, len, readable), len, arg);
}

/* Stores the first n lanes of v, with a prefix before those in mask. */
FC_VEC_INLINE char *
store_prefixed(char *dst, FcVec v, size_t n, FcVec prefix, uint32_t mask)
{
	if (mask == 0)
	{
		vec_store(dst, v);
		return dst + n;
	}
	return vec_expand(dst, v, prefix, mask) - (FC_VEC_BYTES - n);
}

FC_VEC_INLINE FcVec
replace(FcVec v, char from, char to)
{
	return vec_add(
		v, vec_and(vec_eq(v, vec_splat(from)), vec_splat((char) (to - from))));
}

/* Turns bytes 8 to 13 into the letters of their backslash sequences. */
FC_VEC_INLINE FcVec
name_controls(FcVec v)
{
	v = replace(replace(v, '\b', 'b'), '\t', 't');
	v = replace(replace(v, '\n', 'n'), '\v', 'v');
	return replace(replace(v, '\f', 'f'), '\r', 'r');
}

FC_VEC_INLINE char *
escape_text_block(char *dst, FcVec v, size_t n, const void *delimiter)
{
	FcVec backslash = vec_splat('\\');
	FcVec is_delimiter = vec_eq(v, vec_splat(*(const char *) delimiter));
	uint32_t mask = lanes(vec_or(vec_eq(v, backslash), is_delimiter), n);

	if (lanes(vec_le(v, vec_splat('\r')), n))
	{
		if (lanes(vec_eq(v, vec_splat(0)), n))
			return NULL;
		mask |= lanes(vec_between(v, '\b', '\r'), n);
		v = name_controls(v);
	}
	return store_prefixed(dst, v, n, backslash, mask);
}

/* Mirrors CopyAttributeOutText(). */
static FC_VEC_TARGET char *
escape_text(char *dst, const char *src, size_t len, const char *readable,
			char delimiter)
{
	return escape_blocks(dst, src, len, readable, escape_text_block,
						 &delimiter);
}

/* Copies a block, but treats any trigger as the others treat NUL. */
FC_VEC_INLINE char *
unquoted_block(char *dst, FcVec v, size_t n, const void *arg)
{
	FcVec found = vec_or(find_triggers(v, arg), vec_eq(v, vec_splat(0)));

	vec_store(dst, v);
	return lanes(found, n) ? NULL : dst + n;
}

FC_VEC_INLINE char *
quoted_block(char *dst, FcVec v, size_t n, const void *arg)
{
	const FcQuoting *quoting = arg;
	FcVec prefix = quoting->doubling ? v : vec_splat(quoting->escape);

	if (lanes(vec_eq(v, vec_splat(0)), n))
		return NULL;
	return store_prefixed(dst, v, n, prefix,
						  lanes(find_escapes(v, quoting), n));
}

/* Mirrors CopyAttributeOutCSV(), array_out() and record_out(). */
static FC_VEC_TARGET char *
quote(char *dst, const char *src, size_t len, const char *readable,
	  const FcQuoting *quoting, bool force)
{
	/* Stores cannot alias a local copy, so it stays in registers. */
	FcQuoting local = *quoting;

	if (!force)
	{
		char *end =
			escape_blocks(dst, src, len, readable, unquoted_block, &local);

		if (end != NULL)
			return end;
	}

	*dst++ = local.quote;
	dst = escape_blocks(dst, src, len, readable, quoted_block, &local);
	if (dst != NULL)
		*dst++ = local.quote;
	return dst;
}

/*
 * Finishes a JSON block that holds control bytes without a short name.  Those
 * are the ones still below the space in "bytes".
 */
static char *
escape_json_bytes(char *dst, const char *bytes, size_t n, uint32_t mask)
{
	for (size_t i = 0; i < n; i++)
	{
		uint8_t c = (uint8_t) bytes[i];

		if (c == 0)
			return NULL;
		if (mask >> i & 1)
			*dst++ = '\\';
		if (c >= ' ')
			*dst++ = (char) c;
		else
		{
			*dst++ = 'u';
			*dst++ = '0';
			*dst++ = '0';
			*dst++ = (char) ('0' + (c >> 4));
			*dst++ = "0123456789abcdef"[c & 15];
		}
	}
	return dst;
}

FC_VEC_INLINE char *
escape_json_block(char *dst, FcVec v, size_t n, const void *arg)
{
	FcVec backslash = vec_splat('\\');
	FcVec last_control = vec_splat(' ' - 1);
	uint32_t controls = lanes(vec_le(v, last_control), n);
	uint32_t mask =
		controls |
		lanes(vec_or(vec_eq(v, backslash), vec_eq(v, vec_splat('"'))), n);

	if (controls)
	{
		/* JSON has no \v, so take that name away again. */
		FcVec is_vtab = vec_eq(v, vec_splat('\v'));

		v = vec_sub(name_controls(v), vec_and(is_vtab, vec_splat('v' - '\v')));
		if (lanes(vec_le(v, last_control), n))
		{
			char bytes[FC_VEC_BYTES];

			vec_store(bytes, v);
			return escape_json_bytes(dst, bytes, n, mask);
		}
	}
	return store_prefixed(dst, v, n, backslash, mask);
}

/* Mirrors escape_json(), less the surrounding quotes. */
static FC_VEC_TARGET char *
escape_json(char *dst, const char *src, size_t len, const char *readable)
{
	return escape_blocks(dst, src, len, readable, escape_json_block, NULL);
}
