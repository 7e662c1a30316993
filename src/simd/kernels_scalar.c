/*
 * kernels_scalar.c
 *		The kernels, built for any CPU.
 */
#include "simd/vec_scalar.h"

#include "simd/kernels_impl.h"
