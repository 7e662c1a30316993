/*
 * last_run.c
 *		fastcopy_last().
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "utils/builtins.h"

#include "base/last.h"

static NullableDatum
text_or_null(const char *string)
{
	return (NullableDatum){string ? CStringGetTextDatum(string) : (Datum) 0,
						   string == NULL};
}

PG_FUNCTION_INFO_V1(fastcopy_last);

Datum
fastcopy_last(PG_FUNCTION_ARGS)
{
	const FcLastRun *last = fc_last_run();
	const char *engine = last->kernels	? "fastcopy"
						 : last->reason ? "core"
										: NULL;
	NullableDatum columns[] = {
		text_or_null(engine),
		text_or_null(last->reason),
		text_or_null(last->kernels ? fc_simd_name(last->kernels->simd) : NULL),
		{Int32GetDatum(last->workers), engine == NULL},
		{Int64GetDatum(last->rows), last->rows < 0},
		{Int64GetDatum(last->bytes), last->bytes < 0},
	};
	Datum values[lengthof(columns)];
	bool nulls[lengthof(columns)];
	TupleDesc desc;

	if (get_call_result_type(fcinfo, NULL, &desc) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");

	for (size_t i = 0; i < lengthof(columns); i++)
	{
		values[i] = columns[i].value;
		nulls[i] = columns[i].isnull;
	}
	PG_RETURN_DATUM(HeapTupleGetDatum(heap_form_tuple(desc, values, nulls)));
}
