/*
 * rows_scalar.c
 *		The row loop, built for any CPU.
 */
#include "postgres.h"

#include "simd/vec_scalar.h"

#include "format/rows_impl.h"
