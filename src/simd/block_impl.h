/*
 * block_impl.h
 *		Walking a string a vector at a time.  Include a vec_*.h first.
 */
#ifndef FC_BLOCK_IMPL_H
#define FC_BLOCK_IMPL_H

#define FC_ALL_LANES ((uint32_t) ((UINT64_C(1) << FC_VEC_BYTES) - 1))

/* The mask of the first n <= FC_VEC_BYTES lanes. */
FC_VEC_INLINE uint32_t
first_lanes(size_t n)
{
	return (uint32_t) ((UINT64_C(1) << n) - 1);
}

/*
 * Loads the last n <= FC_VEC_BYTES bytes of a string; the other lanes hold
 * anything.  One whole load, where "readable" allows it, avoids branching on
 * the length, which short fields of varying lengths would mispredict.
 */
FC_VEC_INLINE FcVec
load_tail(const char *src, size_t n, const char *readable)
{
	if (__builtin_expect(readable - src >= FC_VEC_BYTES, 1))
		return vec_load(src);
	return vec_load_partial(src, n);
}

/* The lanes that hold a byte from low to high. */
FC_VEC_INLINE FcVec
vec_between(FcVec v, char low, char high)
{
	return vec_le(vec_sub(v, vec_splat(low)), vec_splat((char) (high - low)));
}

/*
 * The bytes that may keep a value from being copied as it is: two particular
 * ones, and a range that may wrap around.  Text, CSV and JSON all fit this.
 */
typedef struct FcSuspects
{
	FcVec first;
	FcVec second;
	FcVec range_start;
	FcVec range_span;
} FcSuspects;

FC_VEC_INLINE FcSuspects
make_suspects(char first, char second, char low, char high)
{
	return (FcSuspects){vec_splat(first), vec_splat(second), vec_splat(low),
						vec_splat((char) (high - low))};
}

FC_VEC_INLINE uint32_t
suspect_lanes(FcVec v, const FcSuspects *suspects)
{
	return vec_mask(vec_or(
		vec_or(vec_eq(v, suspects->first), vec_eq(v, suspects->second)),
		vec_le(vec_sub(v, suspects->range_start), suspects->range_span)));
}

/* Copies a string, giving up with false if it holds a suspect byte. */
FC_VEC_INLINE bool
copy_if_clean(char *dst, const char *src, size_t len, const char *readable,
			  const FcSuspects *suspects)
{
	FcVec v;

	for (; len > FC_VEC_BYTES; len -= FC_VEC_BYTES)
	{
		v = vec_load(src);
		vec_store(dst, v);
		if (suspect_lanes(v, suspects))
			return false;
		src += FC_VEC_BYTES;
		dst += FC_VEC_BYTES;
	}
	v = load_tail(src, len, readable);
	vec_store(dst, v);
	return (suspect_lanes(v, suspects) & first_lanes(len)) == 0;
}

/* The mask of a comparison, over its first n lanes. */
FC_VEC_INLINE uint32_t
lanes(FcVec comparison, size_t n)
{
	return vec_mask(comparison) & first_lanes(n);
}

/* The lanes that call for quotes. */
FC_VEC_INLINE FcVec
find_triggers(FcVec v, const FcQuoting *quoting)
{
	FcVec found = vec_eq(v, vec_splat(quoting->triggers[0]));

#pragma GCC unroll 6
	for (size_t i = 1; i < sizeof(quoting->triggers); i++)
		found = vec_or(found, vec_eq(v, vec_splat(quoting->triggers[i])));
	if (quoting->quote_controls)
		found = vec_or(found, vec_between(v, '\t', '\r'));
	return found;
}

/* The lanes that are escaped inside quotes. */
FC_VEC_INLINE FcVec
find_escapes(FcVec v, const FcQuoting *quoting)
{
	return vec_or(vec_eq(v, vec_splat(quoting->quote)),
				  vec_eq(v, vec_splat(quoting->escape)));
}

/*
 * The quote kernel for a string that fits in a vector, without branching on
 * whether it needs quotes.  Returns NULL if it has a byte to escape, or one
 * from 0 to 13.
 */
FC_VEC_INLINE char *
quote_short(char *dst, FcVec v, size_t len, const FcQuoting *quoting,
			bool force)
{
	bool quoted = force | (lanes(find_triggers(v, quoting), len) != 0);

	if (lanes(vec_or(find_escapes(v, quoting), vec_le(v, vec_splat('\r'))),
			  len))
		return NULL;

	*dst = quoting->quote;
	dst += quoted;
	vec_store(dst, v);
	dst[len] = quoting->quote;
	return dst + len + quoted;
}

#endif /* FC_BLOCK_IMPL_H */
