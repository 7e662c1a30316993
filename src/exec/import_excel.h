/*
 * import_excel.h
 *		What the files that parse FORMAT excel share.
 */
#ifndef FC_IMPORT_EXCEL_H
#define FC_IMPORT_EXCEL_H

#include "exec/import_state.h"
#include "format/excel_cell.h"
#include "format/excel_header.h"

#define FC_UTF8_MARK "\xEF\xBB\xBF"

/* What an input's first lines say about the rest. */
typedef struct FcExcelLayout
{
	char *header; /* its text, if there is one */
	bool lacks_columns;
	int ncells;
	bool *named;	  /* the named cells fill the import's columns in order */
	bool undelimited; /* nothing has shown what the separator is */
	bool padded;	  /* see FcHeader */
	bool all_quoted;
} FcExcelLayout;

/* One position in the file's rows. */
typedef struct FcExcelCell
{
	FcImportColumn *column; /* NULL under an empty cell of the header */
	FcCellKind kind;
	bool direct;	   /* what the reader accepts means what it seems to */
	bool doubts_point; /* see fc_excel_check_point() */
} FcExcelCell;

typedef struct FcExcelParser
{
	FcSplitter *splitter;
	FcExcelLayout layout;
	FcExcelCell *cells;	 /* NULL until the input's first row */
	int nneeded;		 /* up to the last that has a column */
	bool is_filler[256]; /* the bytes of rows that are blank */
	uint32 breaks;		 /* in the latest row, and not yet counted */

	uint64 examined_line; /* the row that the next field is about */
	bool row_all_quoted;

	/* The first number whose point may group thousands, if it has a column. */
	FcPosition doubtful_point;

	/* For fc_excel_check_row(). */
	uint32 usual_ncells; /* a row of that many needs no check; or 0 */
	int first_ncells;
	uint64 doubtful_line; /* of the first row, if it may be shifted */
	FcMarker header;	  /* has no text unless rows must be compared to it */
} FcExcelParser;

/* import_excel_layout.c */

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

/* import_excel_cell.c */

extern bool fc_excel_is_blank(FcImport *import, const FcSplitter *splitter,
							  FcRawField raw);

/*
 * Files with semicolons often have decimal commas, and then 1.250 is a whole
 * number.  It is a fraction only if some other number, before or after it, has
 * a point that cannot group thousands.  The first looks at each number; the
 * second fails if the input has ended with the doubt unsettled.
 */
extern void fc_excel_check_point(FcImport *import, const FcExcelCell *cell,
								 FcRawField raw);
extern void fc_excel_settle_point(FcImport *import);

/* Reads a cell in any spelling.  May fail, or skip the row. */
extern void fc_excel_read_cell(FcImport *import, const FcExcelCell *cell,
							   FcRawField raw, Datum *values, bool *nulls);

/* import_excel_row.c */

/* NULL if that cell has no column. */
extern const char *fc_excel_column_name(const FcExcelParser *parser,
										size_t cell);

/* Fails unless the current row's cells line up with the header's. */
extern void fc_excel_check_row(FcImport *import, FcExcelParser *parser);

#endif /* FC_IMPORT_EXCEL_H */
