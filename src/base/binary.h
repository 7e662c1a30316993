/*
 * binary.h
 *		COPY's binary format: its header, and reading its integers.
 */
#ifndef FC_BINARY_H
#define FC_BINARY_H

#include "port/pg_bswap.h"

/* The signature, no flags, and no header extension */
static const char fc_binary_header[19] = "PGCOPY\n\377\r\n";

static inline int16
fc_load_int16(const char *src)
{
	uint16 bits;

	memcpy(&bits, src, sizeof(bits));
	return (int16) pg_ntoh16(bits);
}

static inline int32
fc_load_int32(const char *src)
{
	uint32 bits;

	memcpy(&bits, src, sizeof(bits));
	return (int32) pg_ntoh32(bits);
}

static inline int64
fc_load_int64(const char *src)
{
	uint64 bits;

	memcpy(&bits, src, sizeof(bits));
	return (int64) pg_ntoh64(bits);
}

#endif /* FC_BINARY_H */
