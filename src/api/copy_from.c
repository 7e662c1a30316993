/*
 * copy_from.c
 *		The COPY FROM statement.
 */
#include "postgres.h"

#include "commands/copy.h"
#include "fmgr.h"

#include "api/copy_from.h"
#include "base/last.h"

uint64
fc_copy_from(ParseState *pstate, const CopyStmt *stmt)
{
	uint64 rows;

	DoCopy(pstate, stmt, -1, 0, &rows);
	fc_last_record_core("COPY FROM is not implemented", (int64) rows);
	return rows;
}

PG_FUNCTION_INFO_V1(fastcopy_from);

Datum
fastcopy_from(PG_FUNCTION_ARGS)
{
	elog(ERROR, "fastcopy_from is not implemented");
}
