/*
 * vec_baseline.h
 *		The primitives that every CPU of the target architecture has.
 *
 * For code that is built only once, but has strings too short to be worth a
 * call.  It must still call the kernels if those are the scalar ones.
 */
#ifndef FC_VEC_BASELINE_H
#define FC_VEC_BASELINE_H

#include "simd/simd.h"

#if defined(FC_SIMD_X86)
#include "simd/vec_sse2.h"
#elif defined(FC_SIMD_ARM)
#include "simd/vec_neon.h"
#else
#include "simd/vec_scalar.h"
#endif

#include "simd/block_impl.h"

/* Strings shorter than this may be done in line. */
static inline size_t
fc_inline_limit(const FcKernels *kernels, size_t vectors)
{
	return kernels->simd == FC_SIMD_SCALAR ? 0 : vectors * FC_VEC_BYTES + 1;
}

#endif /* FC_VEC_BASELINE_H */
