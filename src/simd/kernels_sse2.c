/*
 * kernels_sse2.c
 *		The kernels, built for SSE2.
 */
#include "simd/simd.h"

#ifdef FC_SIMD_X86
#include "simd/vec_sse2.h"

#include "simd/kernels_impl.h"
#endif
