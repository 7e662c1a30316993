/*
 * alias.h
 *		Types such as citext, whose I/O functions are text's under other names.
 */
#ifndef FC_ALIAS_H
#define FC_ALIAS_H

#include "catalog/pg_type.h"

/* Given a function of the type, returns text's if it is that, else itself. */
extern Oid fc_resolve_alias(Form_pg_type type, Oid function);

#endif /* FC_ALIAS_H */
