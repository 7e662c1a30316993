/*
 * field.h
 *		Encoding one field, in every case that the row loop does not take
 *		itself.
 */
#ifndef FC_FIELD_H
#define FC_FIELD_H

#include "format/encoder.h"

/* Any value that is not NULL, in any format. */
extern void fc_encode_field(FcEncoder *encoder, FcColumn *column, Datum value,
							FcBuffer *out);

/* A value's text, in the text, CSV or raw format. */
extern void fc_encode_string(FcEncoder *encoder, const FcColumn *column,
							 FcSpan span, FcBuffer *out);

/* Marks the first bytes of the strings that CSV treats specially as a whole. */
extern void fc_field_mark_wary(FcEncoder *encoder);

#endif /* FC_FIELD_H */
