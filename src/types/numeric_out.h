/*
 * numeric_out.h
 *		Writing the numerics inside other types.
 */
#ifndef FC_NUMERIC_OUT_H
#define FC_NUMERIC_OUT_H

#include "types/writer.h"

/* Mirrors numeric_out(), given what follows the varlena header.  Returns false
 * for NaN and the infinities. */
extern bool fc_write_stored_numeric(FcBuffer *out, const char *data,
									size_t len);

#endif /* FC_NUMERIC_OUT_H */
