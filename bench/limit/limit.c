/*
 * limit.c
 *		The least that any export must do: visit each visible tuple, and copy
 *		its bytes to a buffer.  The benchmark shows how far fastcopy is from it.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/heapam.h"
#include "access/tableam.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

PG_MODULE_MAGIC;

#define OUTPUT_SIZE ((size_t) 64 * 1024)
#define CACHE_LINE 64

typedef struct Output
{
	char *data;
	size_t used;
	int64 total;
} Output;

static inline void
put(Output *out, const char *bytes, size_t len)
{
	out->total += (int64) len;
	while (unlikely(len > OUTPUT_SIZE - out->used))
	{
		size_t room = OUTPUT_SIZE - out->used;

		memcpy(out->data + out->used, bytes, room);
		bytes += room;
		len -= room;
		out->used = 0;
	}
	memcpy(out->data + out->used, bytes, len);
	out->used += len;
}

static void
put_toasted_values(Output *out, HeapTuple tuple, TupleDesc desc)
{
	for (int i = 0; i < desc->natts; i++)
	{
		struct varlena *value;
		Datum datum;
		bool isnull;

		if (TupleDescAttr(desc, i)->attlen != -1)
			continue;
		datum = heap_getattr(tuple, i + 1, desc, &isnull);
		value = (struct varlena *) DatumGetPointer(datum);
		if (isnull ||
			!(VARATT_IS_EXTERNAL(value) || VARATT_IS_COMPRESSED(value)))
			continue;
		value = detoast_attr(value);
		put(out, VARDATA(value), VARSIZE(value) - VARHDRSZ);
		pfree(value);
	}
}

static void
put_page(Output *out, HeapScanDesc scan, bool detoast)
{
	Page page = BufferGetPage(scan->rs_cbuf);
	const PageHeaderData *header = (PageHeader) page;
	int count = (int) scan->rs_ntuples;

	/*
	 * A table that was read in order mostly lies in consecutive buffers, filled
	 * alike.  Fetch the next one's tuples, a share with each of these.
	 */
	const char *ahead = page + BLCKSZ + header->pd_upper;
	int lines = (BLCKSZ - header->pd_upper) / CACHE_LINE / count + 1;

	for (int at = 0; at < header->pd_lower; at += CACHE_LINE)
		__builtin_prefetch(page + BLCKSZ + at);

	for (int i = 0; i < count; i++)
	{
		ItemId item = PageGetItemId(page, scan->rs_vistuples[i]);
		HeapTupleData tuple = {
			.t_data = (HeapTupleHeader) PageGetItem(page, item),
			.t_len = ItemIdGetLength(item),
		};

		for (int line = 0; line < lines; line++, ahead += CACHE_LINE)
			__builtin_prefetch(ahead, 0, 1);
		put(out, GETSTRUCT(&tuple), tuple.t_len - tuple.t_data->t_hoff);
		if (detoast)
			put_toasted_values(out, &tuple,
							   RelationGetDescr(scan->rs_base.rs_rd));
	}
}

/*
 * scan_and_copy(regclass, detoast boolean) returns the bytes copied.  Looking
 * for toasted values takes time, so the caller says whether there are any.
 */
PG_FUNCTION_INFO_V1(scan_and_copy);

Datum
scan_and_copy(PG_FUNCTION_ARGS)
{
	Relation table = table_open(PG_GETARG_OID(0), AccessShareLock);
	TableScanDesc scan = table_beginscan(table, GetActiveSnapshot(), 0, NULL);
	HeapScanDesc heap = (HeapScanDesc) scan;
	Output out = {.data = palloc(OUTPUT_SIZE)};

	/* Each call lands on a new page, as we then skip to that page's end. */
	while (heap_getnext(scan, ForwardScanDirection) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		put_page(&out, heap, PG_GETARG_BOOL(1));
		heap->rs_cindex = heap->rs_ntuples - 1;
	}

	table_endscan(scan);
	table_close(table, AccessShareLock);
	PG_RETURN_INT64(out.total);
}
