/*
 * alias.c
 *		Types such as citext, whose I/O functions are text's under other names.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/syscache.h"

#include "types/alias.h"

Oid
fc_resolve_alias(Form_pg_type type, Oid function)
{
	Oid builtin = InvalidOid;
	HeapTuple tuple;

	if (function < FirstNormalObjectId || type->typlen != -1)
		return function;

	tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	if (((Form_pg_proc) GETSTRUCT(tuple))->prolang == INTERNALlanguageId)
	{
		bool is_null;
		Datum name =
			SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosrc, &is_null);

		builtin = fmgr_internal_function(TextDatumGetCString(name));
	}
	ReleaseSysCache(tuple);

	return builtin == F_TEXTIN || builtin == F_TEXTOUT ||
				   builtin == F_TEXTRECV || builtin == F_TEXTSEND
			   ? builtin
			   : function;
}
