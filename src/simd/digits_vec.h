/*
 * digits_vec.h
 *		The one primitive that only reading needs.  Include a vec_*.h first.
 *
 *	vec_join_nibbles(a, b)		the lanes of a and then b, all below 16, taken
 *								in pairs: the first of each as the high nibble
 */
#ifndef FC_DIGITS_VEC_H
#define FC_DIGITS_VEC_H

#if defined(FC_VEC_AVX2_H)

FC_VEC_INLINE FcVec
vec_join_nibbles(FcVec a, FcVec b)
{
	FcVec weights = _mm256_set1_epi16(0x0110);
	FcVec packed = _mm256_packus_epi16(_mm256_maddubs_epi16(a, weights),
									   _mm256_maddubs_epi16(b, weights));

	/* Packing works within each half of the register. */
	return _mm256_permute4x64_epi64(packed, 0xD8);
}

#elif defined(FC_VEC_SSE2_H)

FC_VEC_INLINE FcVec
vec_join_nibbles(FcVec a, FcVec b)
{
	FcVec weights = _mm_set1_epi16(0x1001);

	return _mm_packus_epi16(_mm_srli_epi16(_mm_mullo_epi16(a, weights), 8),
							_mm_srli_epi16(_mm_mullo_epi16(b, weights), 8));
}

#elif defined(FC_VEC_NEON_H)

FC_VEC_INLINE FcVec
vec_join_nibbles(FcVec a, FcVec b)
{
	return vsliq_n_u8(vuzp2q_u8(a, b), vuzp1q_u8(a, b), 4);
}

#else

FC_VEC_INLINE FcVec
vec_join_nibbles(FcVec a, FcVec b)
{
	return (FcVec) (a << 4 | b);
}

#endif

#endif /* FC_DIGITS_VEC_H */
