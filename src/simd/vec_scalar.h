/*
 * vec_scalar.h
 *		Primitives for any CPU: a vector of one byte.  See vec.h.
 */
#ifndef FC_VEC_SCALAR_H
#define FC_VEC_SCALAR_H

#include "simd/vec.h"

#define FC_VEC_BYTES 1
#define FC_VEC_SIMD FC_SIMD_SCALAR
#define FC_VEC_TARGET
#define FC_VEC_NAME(name) name##_scalar

typedef uint8_t FcVec;

FC_VEC_INLINE FcVec
vec_load(const char *src)
{
	return (FcVec) *src;
}

FC_VEC_INLINE FcVec
vec_load_partial(const char *src, size_t n)
{
	return 0;
}

FC_VEC_INLINE void
vec_store(char *dst, FcVec v)
{
	*dst = (char) v;
}

FC_VEC_INLINE void
vec_store_zipped(char *dst, FcVec a, FcVec b)
{
	dst[0] = (char) a;
	dst[1] = (char) b;
}

FC_VEC_INLINE FcVec
vec_splat(char c)
{
	return (FcVec) c;
}

FC_VEC_INLINE FcVec
vec_eq(FcVec a, FcVec b)
{
	return a == b ? 0xFF : 0;
}

FC_VEC_INLINE FcVec
vec_le(FcVec a, FcVec b)
{
	return a <= b ? 0xFF : 0;
}

FC_VEC_INLINE FcVec
vec_or(FcVec a, FcVec b)
{
	return a | b;
}

FC_VEC_INLINE FcVec
vec_and(FcVec a, FcVec b)
{
	return a & b;
}

FC_VEC_INLINE FcVec
vec_add(FcVec a, FcVec b)
{
	return a + b;
}

FC_VEC_INLINE FcVec
vec_sub(FcVec a, FcVec b)
{
	return a - b;
}

FC_VEC_INLINE FcVec
vec_high_nibbles(FcVec v)
{
	return v >> 4;
}

FC_VEC_INLINE uint32_t
vec_mask(FcVec v)
{
	return v & 1;
}

FC_VEC_INLINE char *
vec_expand(char *dst, FcVec v, FcVec prefix, uint32_t mask)
{
	*dst = (char) prefix;
	dst[mask] = (char) v;
	return dst + mask + 1;
}

#endif /* FC_VEC_SCALAR_H */
