/*
 * compat.h
 *		What differs between PostgreSQL 14 and 18.
 *
 * Where the server renamed something, the rest of the code uses the newest
 * name.  COPY FROM has its own differences in compat_import.h.
 */
#ifndef FC_COMPAT_H
#define FC_COMPAT_H

#include "executor/executor.h"
#include "parser/parse_node.h"
#include "utils/acl.h"

#if PG_VERSION_NUM < 140000 || PG_VERSION_NUM >= 190000
#error "fastcopy supports PostgreSQL 14 to 18"
#endif

#if PG_VERSION_NUM < 150000
#define MarkGUCPrefixReserved EmitWarningsOnPlaceholders
#define pg_analyze_and_rewrite_fixedparams pg_analyze_and_rewrite
#endif

/* Does a role count as one of the predefined file roles, for COPY? */
#if PG_VERSION_NUM < 150000
#define fc_compat_has_role is_member_of_role
#else
#define fc_compat_has_role has_privs_of_role
#endif

/* Checks the privileges on the one table in pstate's range table. */
static inline void
fc_compat_check_permissions(ParseState *pstate, ParseNamespaceItem *item,
							AclMode mode, Bitmapset *columns)
{
#if PG_VERSION_NUM < 160000
	RangeTblEntry *wanted = item->p_rte;
#else
	RTEPermissionInfo *wanted = item->p_perminfo;
#endif

	wanted->requiredPerms = mode;
	if (mode == ACL_INSERT)
		wanted->insertedCols = columns;
	else
		wanted->selectedCols = bms_add_members(wanted->selectedCols, columns);

#if PG_VERSION_NUM < 160000
	ExecCheckRTPerms(pstate->p_rtable, true);
#else
	ExecCheckPermissions(pstate->p_rtable, list_make1(wanted), true);
#endif
}

#endif /* FC_COMPAT_H */
