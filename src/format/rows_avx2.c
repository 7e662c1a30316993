/*
 * rows_avx2.c
 *		The row loop, built for AVX2.
 */
#include "postgres.h"

#include "simd/simd.h"

#ifdef FC_SIMD_X86
#include "simd/vec_avx2.h"

#include "format/rows_impl.h"
#endif
