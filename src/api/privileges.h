/*
 * privileges.h
 *		The privilege checks of DoCopy(), for both directions.
 */
#ifndef FC_PRIVILEGES_H
#define FC_PRIVILEGES_H

#include "nodes/parsenodes.h"
#include "parser/parse_node.h"

/* Fails unless the user may use the statement's file or program. */
extern void fc_check_file_privilege(ParseState *pstate, const CopyStmt *stmt);

/*
 * Fails unless the user may read or insert the statement's columns.  "item" is
 * what addRangeTableEntryForRelation() returned for the table.
 */
extern void fc_check_table_privileges(ParseState *pstate, const CopyStmt *stmt,
									  Relation rel, ParseNamespaceItem *item);

#endif /* FC_PRIVILEGES_H */
