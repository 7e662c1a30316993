/*
 * kernels_neon.c
 *		The kernels, built for NEON.
 */
#include "simd/simd.h"

#ifdef FC_SIMD_ARM
#include "simd/vec_neon.h"

#include "simd/kernels_impl.h"
#endif
