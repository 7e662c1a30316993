/*
 * rows_sse2.c
 *		The row loop, built for SSE2.
 */
#include "postgres.h"

#include "simd/simd.h"

#ifdef FC_SIMD_X86
#include "simd/vec_sse2.h"

#include "format/rows_impl.h"
#endif
