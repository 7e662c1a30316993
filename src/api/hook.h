/*
 * hook.h
 *		The utility hook that runs COPY statements on the engine.
 */
#ifndef FC_HOOK_H
#define FC_HOOK_H

extern void fc_hook_init(void);

#endif /* FC_HOOK_H */
