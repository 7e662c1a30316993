/*
 * kernels_avx2.c
 *		The kernels, built for AVX2.
 */
#include "simd/simd.h"

#ifdef FC_SIMD_X86
#include "simd/vec_avx2.h"

#include "simd/kernels_impl.h"
#endif
