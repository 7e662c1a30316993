/*
 * hook.c
 *		The utility hook: decides who runs a COPY statement, before any side
 *		effect, and does what standard_ProcessUtility() would do around it.
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "miscadmin.h"
#include "tcop/utility.h"

#include "api/copy_from.h"
#include "api/copy_to.h"
#include "api/hook.h"
#include "base/last.h"
#include "base/options.h"
#include "base/settings.h"

/* Why a statement is left to core, and what would change that. */
typedef struct Refusal
{
	const char *reason;
	const char *hint;
} Refusal;

static const Refusal turned_off = {"fastcopy.mode is off",
								   "Set fastcopy.mode to on."};

/*
 * A COPY that we ran would be hidden from every hook installed before ours.
 * That would blind auditing, and export a sharded table as empty.
 */
static const Refusal earlier_hook = {
	"another utility hook was loaded before fastcopy; list fastcopy first in shared_preload_libraries",
	"List fastcopy first in shared_preload_libraries, or use fastcopy_to() or fastcopy_from()."};

/* Core would use the server's own standard input or output. */
static const Refusal no_client = {"there is no client connection to copy over",
								  "Name a file or a program."};

static ProcessUtility_hook_type next_hook;

static const Refusal *
find_refusal(const CopyStmt *stmt)
{
	if (fc_settings_mode() == FC_MODE_OFF)
		return &turned_off;
	if (next_hook != NULL)
		return &earlier_hook;
	if (stmt->filename == NULL && whereToSendOutput != DestRemote)
		return &no_client;
	return NULL;
}

/* Fails if a statement that we do not take cannot be left to core either. */
static void
check_refusal(const CopyStmt *stmt, const Refusal *refusal)
{
	const char *option = fc_options_first_own(stmt->options);

	if (option != NULL)
		ereport(
			ERROR,
			(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			 errmsg(
				 "COPY option %s needs fastcopy, which cannot run this statement",
				 option),
			 errdetail("The reason is that %s.", refusal->reason),
			 errhint("%s", refusal->hint)));
	if (fc_settings_mode() == FC_MODE_REQUIRE)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("fastcopy cannot run this COPY: %s", refusal->reason),
				 errdetail("fastcopy.mode is set to require."),
				 errhint("%s", refusal->hint)));
}

static uint64
run_copy(PlannedStmt *pstmt, const char *query_string,
		 QueryEnvironment *query_env)
{
	CopyStmt *stmt = castNode(CopyStmt, pstmt->utilityStmt);
	ParseState *pstate;
	uint64 rows;

	check_stack_depth();
	if (stmt->is_from)
	{
		PreventCommandIfParallelMode("COPY");
		PreventCommandDuringRecovery("COPY");
	}

	pstate = make_parsestate(NULL);
	pstate->p_sourcetext = query_string;
	pstate->p_queryEnv = query_env;
	rows =
		stmt->is_from ? fc_copy_from(pstate, stmt) : fc_copy_to(pstate, pstmt);
	free_parsestate(pstate);

	CommandCounterIncrement();
	return rows;
}

static void
process_utility(PlannedStmt *pstmt, const char *query_string,
				bool read_only_tree, ProcessUtilityContext context,
				ParamListInfo params, QueryEnvironment *query_env,
				DestReceiver *dest, QueryCompletion *completion)
{
	const Refusal *refusal = NULL;

	if (IsA(pstmt->utilityStmt, CopyStmt))
	{
		CopyStmt *stmt = (CopyStmt *) pstmt->utilityStmt;

		refusal = find_refusal(stmt);
		if (refusal == NULL)
		{
			uint64 rows;

			fc_last_record(fc_settings_kernels(), 0, -1, -1);
			rows = run_copy(read_only_tree ? copyObject(pstmt) : pstmt,
							query_string, query_env);
			if (completion != NULL)
				SetQueryCompletion(completion, CMDTAG_COPY, rows);
			return;
		}
		check_refusal(stmt, refusal);
		fc_last_record_core(refusal->reason, -1);
	}

	(next_hook ? next_hook : standard_ProcessUtility)(
		pstmt, query_string, read_only_tree, context, params, query_env, dest,
		completion);

	if (refusal != NULL && completion != NULL)
		fc_last_record_core(refusal->reason, (int64) completion->nprocessed);
}

void
fc_hook_init(void)
{
	next_hook = ProcessUtility_hook;
	ProcessUtility_hook = process_utility;
}
