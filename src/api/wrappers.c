/*
 * wrappers.c
 *		fastcopy_to() and fastcopy_stream(): COPY (query) TO as functions.
 */
#include "postgres.h"

#include "access/xact.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "nodes/params.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/tuplestore.h"

#include "api/privileges.h"
#include "base/last.h"
#include "base/settings.h"
#include "exec/export.h"

/* fastcopy_stream() between calls: a sink that keeps chunks until fetched. */
typedef struct Stream
{
	FcSink sink;
	FcExport *export;
	const FcEnvelope *envelope;
	bool finished;

	/* More than a few only for a query that cannot pause */
	Tuplestorestate *chunks;
	TupleTableSlot *slot;
} Stream;

/* Positions in the query must not be taken for positions in the call. */
static void
query_error_context(void *query)
{
	int position = geterrposition();

	if (position > 0)
	{
		errposition(0);
		internalerrposition(position);
		internalerrquery(query);
	}
}

static RawStmt *
parse_query(const char *query)
{
	List *statements = pg_parse_query(query);
	RawStmt *statement;

	if (list_length(statements) != 1)
		ereport(ERROR, (errcode(ERRCODE_SYNTAX_ERROR),
						errmsg("query must be exactly one statement, not %d",
							   list_length(statements))));

	statement = linitial(statements);
	if (!fc_compat_is_copy_query(statement->stmt))
		ereport(
			ERROR,
			(errcode(ERRCODE_SYNTAX_ERROR),
			 errmsg("cannot export the result of %s",
					CreateCommandName(statement->stmt)),
			 errhint("The query must be one that COPY (query) TO accepts.")));
	return statement;
}

static FcExport *
export_query(text *query_text, List *options, FcQuerySource *source)
{
	char *query = text_to_cstring(query_text);
	ErrorContextCallback callback = {error_context_stack, query_error_context,
									 query};
	ParseState *pstate = make_parsestate(NULL);
	FcExport *export;

	check_stack_depth();
	fc_last_record(fc_settings_kernels(), 0, -1, -1);
	export = fc_export_create(NULL, options);

	/* As in any volatile function, the query sees what the caller has done. */
	CommandCounterIncrement();

	pstate->p_sourcetext = query;
	error_context_stack = &callback;
	source->statement = parse_query(query);
	fc_export_from_query(export, pstate, source);
	error_context_stack = callback.previous;
	return export;
}

PG_FUNCTION_INFO_V1(fastcopy_to);

Datum
fastcopy_to(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	CopyStmt stmt = {T_CopyStmt,
					 .filename = text_to_cstring(PG_GETARG_TEXT_PP(1))};
	FcQuerySource source = {0};
	FcExport *export;
	List *options;
	List *files;
	ListCell *cell;

	fc_check_file_privilege(NULL, &stmt);
	fc_compat_init_materialized_result(fcinfo);

	options = fc_options_from_text(text_to_cstring(PG_GETARG_TEXT_PP(2)));
	options = fc_options_default_compression(options, stmt.filename);
	if (fc_options_find(options, "file_size") != NULL ||
		fc_sink_can_replace(stmt.filename))
		options = fc_options_default(options, "atomic", "true");

	export = export_query(PG_GETARG_TEXT_PP(0), options, &source);
	files = fc_export_to(export, stmt.filename, false);
	foreach(cell, files)
	{
		const FcWritten *file = lfirst(cell);
		Datum values[] = {CStringGetTextDatum(file->path),
						  Int64GetDatum(file->rows),
						  Int64GetDatum(file->bytes)};
		bool nulls[lengthof(values)] = {false};

		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}

	MemoryContextDelete(export->context);
	CommandCounterIncrement();
	return (Datum) 0;
}

static void
keep_bytes(Stream *stream, const char *data, size_t len)
{
	Datum value;
	bool is_null = false;

	if (len == 0)
		return;
	if (len > MaxAllocSize - VARHDRSZ)
		fc_buffer_too_long();

	value = PointerGetDatum(cstring_to_text_with_len(data, (int) len));
	tuplestore_putvalues(stream->chunks, stream->slot->tts_tupleDescriptor,
						 &value, &is_null);
	pfree(DatumGetPointer(value));
	stream->sink.bytes += (int64) len;
}

static void
stream_begin(FcSink *sink, const FcEnvelope *envelope)
{
	((Stream *) sink)->envelope = envelope;
	keep_bytes((Stream *) sink, envelope->header, envelope->header_len);
}

static void
stream_write(FcSink *sink, const FcChunk *chunk)
{
	Stream *stream = (Stream *) sink;

	keep_bytes(stream, chunk->data, chunk->len);
	stream->export->output.paused = stream->export->query->resumable;
}

static List *
stream_finish(FcSink *sink)
{
	Stream *stream = (Stream *) sink;
	FcWritten *written = palloc(sizeof(FcWritten));

	keep_bytes(stream, stream->envelope->trailer,
			   stream->envelope->trailer_len);
	*written = (FcWritten){NULL, stream->export->rows, sink->bytes};
	return list_make1(written);
}

/* Runs at the end, or when the caller stops fetching, but not after an error.
 */
static void
close_stream(Datum arg)
{
	Stream *stream = (Stream *) DatumGetPointer(arg);

	if (!stream->finished)
		fc_export_abandon(stream->export);
	tuplestore_end(stream->chunks);
}

/* Copies the arguments after the options; literals count as text. */
static ParamListInfo
collect_parameters(FunctionCallInfo fcinfo)
{
	ParamListInfo params;
	Datum *values;
	Oid *types;
	bool *nulls;
	int count = PG_NARGS() > 2 ? extract_variadic_args(fcinfo, 2, true, &values,
													   &types, &nulls)
							   : 0;

	if (count <= 0)
		return NULL;

	params = makeParamList(count);
	for (int i = 0; i < count; i++)
	{
		int16 len;
		bool byval;

		get_typlenbyval(types[i], &len, &byval);
		params->params[i] = (ParamExternData){
			nulls[i] ? (Datum) 0 : datumCopy(values[i], byval, len), nulls[i],
			PARAM_FLAG_CONST, types[i]};
	}
	return params;
}

static Stream *
open_stream(FunctionCallInfo fcinfo)
{
	Stream *stream = palloc0(sizeof(Stream));
	List *options = fc_options_from_text(text_to_cstring(PG_GETARG_TEXT_PP(1)));
	FcQuerySource source = {.params = collect_parameters(fcinfo),
							.resumable = true};
	TupleDesc desc = CreateTemplateTupleDesc(1);

	fc_options_refuse(options, "atomic", "fastcopy_stream");
	fc_options_refuse(options, "file_size", "fastcopy_stream");

	TupleDescInitEntry(desc, 1, NULL, BYTEAOID, -1, 0);
	stream->slot = MakeSingleTupleTableSlot(desc, &TTSOpsMinimalTuple);
	stream->chunks = tuplestore_begin_heap(false, false, work_mem);
	stream->sink = (FcSink){
		.begin = stream_begin, .write = stream_write, .finish = stream_finish};
	stream->export = export_query(PG_GETARG_TEXT_PP(0), options, &source);
	fc_export_begin(
		stream->export,
		fc_archive_sink_open(&stream->sink, &stream->export->options));
	return stream;
}

/* A chunk that was read back from disk must outlive this call's context. */
static bool
fetch_chunk(Stream *stream)
{
	MemoryContext caller = MemoryContextSwitchTo(stream->export->context);
	bool found =
		tuplestore_gettupleslot(stream->chunks, true, false, stream->slot);

	MemoryContextSwitchTo(caller);
	return found;
}

PG_FUNCTION_INFO_V1(fastcopy_stream);

Datum
fastcopy_stream(PG_FUNCTION_ARGS)
{
	FuncCallContext *call;
	Stream *stream;
	bool is_null;

	if (SRF_IS_FIRSTCALL())
	{
		MemoryContext caller;

		call = SRF_FIRSTCALL_INIT();
		if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
			SRF_RETURN_DONE(call);

		caller = MemoryContextSwitchTo(call->multi_call_memory_ctx);
		call->user_fctx = open_stream(fcinfo);
		MemoryContextSwitchTo(caller);
		RegisterExprContextCallback(
			((ReturnSetInfo *) fcinfo->resultinfo)->econtext, close_stream,
			PointerGetDatum(call->user_fctx));
	}
	call = SRF_PERCALL_SETUP();
	stream = call->user_fctx;

	while (!fetch_chunk(stream))
	{
		if (stream->finished)
		{
			UnregisterExprContextCallback(
				((ReturnSetInfo *) fcinfo->resultinfo)->econtext, close_stream,
				PointerGetDatum(stream));
			close_stream(PointerGetDatum(stream));
			SRF_RETURN_DONE(call);
		}

		tuplestore_clear(stream->chunks);
		stream->finished = fc_export_run(stream->export);
		if (stream->finished)
		{
			fc_export_finish(stream->export);
			CommandCounterIncrement();
		}
	}
	SRF_RETURN_NEXT(call, slot_getattr(stream->slot, 1, &is_null));
}
