/*
 * compat_readers.h
 *		What differs between PostgreSQL 14 and 18 for the readers.
 */
#ifndef FC_COMPAT_READERS_H
#define FC_COMPAT_READERS_H

#include "nodes/nodes.h"
#include "utils/builtins.h"

/* COPY has soft errors since 17. */
static inline bool
fc_compat_domain_check(Datum value, Oid domain, void **state,
					   MemoryContext context, Node *escontext)
{
#if PG_VERSION_NUM < 170000
	domain_check(value, false, domain, state, context);
	return true;
#else
	return domain_check_safe(value, false, domain, state, context, escontext);
#endif
}

#endif /* FC_COMPAT_READERS_H */
