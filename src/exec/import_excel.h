/*
 * import_excel.h
 *		The layout of a file in FORMAT excel, which its first lines give.
 */
#ifndef FC_IMPORT_EXCEL_H
#define FC_IMPORT_EXCEL_H

#include "exec/import_state.h"
#include "format/excel_header.h"

typedef struct FcExcelLayout
{
	int ncells;
	bool *named;	  /* the named cells fill the import's columns in order */
	bool undelimited; /* nothing has shown what the separator is */
	bool padded;	  /* see FcHeader */
	bool all_quoted;
} FcExcelLayout;

/*
 * Reads up to an input's first row.  Settles the encoding, the splitter's
 * delimiter and import->column_names.
 */
extern void fc_excel_read_layout(FcImport *import, FcSplitter *splitter,
								 FcExcelLayout *layout);

/* As fc_import_extend(), but ends the last line if the input does not. */
extern FcWindowStatus fc_excel_extend(FcImport *import);

/* Fails at the invalid bytes that follow the window. */
extern void fc_excel_refuse_encoding(FcImport *import)
	__attribute__((noreturn));

#endif /* FC_IMPORT_EXCEL_H */
