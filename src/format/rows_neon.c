/*
 * rows_neon.c
 *		The row loop, built for NEON.
 */
#include "postgres.h"

#include "simd/simd.h"

#ifdef FC_SIMD_ARM
#include "simd/vec_neon.h"

#include "format/rows_impl.h"
#endif
