/*
 * options.h
 *		COPY options: core's, parsed by core, and fastcopy's own.
 */
#ifndef FC_OPTIONS_H
#define FC_OPTIONS_H

#include "commands/copy.h"

typedef enum FcFormat
{
	FC_FORMAT_TEXT,
	FC_FORMAT_CSV, /* FORMAT excel too */
	FC_FORMAT_BINARY,
	FC_FORMAT_JSON,
	FC_FORMAT_RAW,
} FcFormat;

typedef enum FcCompression
{
	FC_COMPRESSION_NONE,
	FC_COMPRESSION_GZIP,
	FC_COMPRESSION_ZSTD,
	FC_COMPRESSION_LZ4,
} FcCompression;

typedef enum FcDateOrder
{
	FC_DATE_ORDER_UNSET,
	FC_DATE_ORDER_DMY,
	FC_DATE_ORDER_MDY,
} FcDateOrder;

#define FC_DEFAULT_LEVEL PG_INT32_MIN

/* Text that starts with one of these is what ESCAPE_FORMULAS is about. */
#define FC_FORMULA_STARTS "=+-@\t\r"

typedef struct FcOptions
{
	/*
	 * The options as core must see them: without ours, and with a format that
	 * it knows.  FORMAT excel on output adds HEADER.
	 */
	List *core_list;
	CopyFormatOptions core;

	FcFormat format;
	bool excel;

	FcCompression compression;
	int compression_level; /* or FC_DEFAULT_LEVEL; the codec checks it */
	bool atomic;
	int64 file_size; /* 0 for a single file */

	bool bom;
	bool crlf;
	char decimal; /* '.' or ',', or 0 if not given */
	bool escape_formulas;
	FcDateOrder date_order;
} FcOptions;

/* Parses and checks a list of DefElems.  pstate may be NULL. */
extern void fc_options_parse(FcOptions *options, ParseState *pstate, List *list,
							 bool is_from);

/* Turns a function's "options" argument into a list of DefElems. */
extern List *fc_options_from_text(const char *text);

/* Returns the option of that name, or NULL. */
extern DefElem *fc_options_find(List *list, const char *name);

/* Returns the first option that core does not have, spelled out, or NULL. */
extern const char *fc_options_first_own(List *list);

/* Fails if the list has another option of that name before this one. */
extern void fc_options_refuse_repeat(List *list, DefElem *option,
									 ParseState *pstate);

/* Fails if the list has an option that makes no sense for a function. */
extern void fc_options_refuse(List *list, const char *name,
							  const char *function);

/* Adds an option, unless the list already has one of that name. */
extern List *fc_options_default(List *list, char *name, char *value);

/* Defaults COMPRESSION from the ending of a file's name. */
extern List *fc_options_default_compression(List *list, const char *path);

extern const char *fc_compression_name(FcCompression compression);

/* ".gz" and the like; empty for FC_COMPRESSION_NONE. */
extern const char *fc_compression_suffix(FcCompression compression);

#endif /* FC_OPTIONS_H */
