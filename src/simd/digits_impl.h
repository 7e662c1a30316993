/*
 * digits_impl.h
 *		Reading digits.  Include a vec_*.h first.
 */
#include "simd/block_impl.h"
#include "simd/digits.h"

static FC_VEC_TARGET bool
all_decimal(const char *src, size_t len)
{
	for (; len >= FC_VEC_BYTES; len -= FC_VEC_BYTES, src += FC_VEC_BYTES)
		if (vec_mask(vec_between(vec_load(src), '0', '9')) != FC_ALL_LANES)
			return false;
	return vec_mask(vec_between(vec_load_partial(src, len), '0', '9')) ==
		   first_lanes(len);
}

static const FcDigitKernels digit_kernels = {.all_decimal = all_decimal};
