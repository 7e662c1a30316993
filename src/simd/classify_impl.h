/*
 * classify_impl.h
 *		Finding the structure of COPY input.  Include a vec_*.h first.
 */
#include "simd/classify.h"

static FC_VEC_TARGET uint64_t
match(const char *block, char c)
{
	uint64_t mask = 0;

	for (int i = 0; i < 64; i += FC_VEC_BYTES)
		mask |= (uint64_t) vec_mask(vec_eq(vec_load(block + i), vec_splat(c)))
				<< i;
	return mask;
}

static const FcClassifyKernels classify_kernels = {.match = match};
