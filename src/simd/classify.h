/*
 * classify.h
 *		Kernels that find the structure of COPY input.
 */
#ifndef FC_CLASSIFY_H
#define FC_CLASSIFY_H

#include "simd/simd.h"

typedef struct FcClassifyKernels
{
	/* Bit i tells whether byte i of a 64-byte block is c. */
	uint64_t (*match)(const char *block, char c);
} FcClassifyKernels;

#endif /* FC_CLASSIFY_H */
