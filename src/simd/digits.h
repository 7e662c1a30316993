/*
 * digits.h
 *		Kernels that read digits.
 */
#ifndef FC_DIGITS_H
#define FC_DIGITS_H

#include "simd/simd.h"

typedef struct FcDigitKernels
{
	/* Are all len bytes decimal digits? */
	bool (*all_decimal)(const char *src, size_t len);
} FcDigitKernels;

#endif /* FC_DIGITS_H */
