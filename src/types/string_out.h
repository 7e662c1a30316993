/*
 * string_out.h
 *		The text and binary methods of every type that is stored as its text.
 */
#ifndef FC_STRING_OUT_H
#define FC_STRING_OUT_H

#include "types/writer.h"

extern void fc_write_string(FcBuffer *out, Datum value, FcWriter *writer);

#define FC_STRING_METHODS                                                      \
	{                                                                          \
		.write = fc_write_string, .shape = FC_SHAPE_STRING                     \
	}

#endif /* FC_STRING_OUT_H */
