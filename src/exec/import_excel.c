/*
 * import_excel.c
 *		Parsing the rows of FORMAT excel: CSV as people and spreadsheets save
 *it.
 *
 * A cell in the usual spelling goes straight to its reader, as in plain CSV.
 * Only what a reader declines is trimmed and respelled.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "mb/pg_wchar.h"

#include "compat_import.h"
#include "exec/import_excel.h"
#include "format/excel_cell.h"

/* One position in the file's rows. */
typedef struct Cell
{
	FcColumn *column; /* NULL under an empty cell of the header */
	FcCellKind kind;
	bool direct; /* what the reader accepts means what it seems to */
} Cell;

typedef struct ExcelParser
{
	FcSplitter *splitter;
	FcExcelLayout layout;
	Cell *cells; /* NULL until the input's first row */
	int nneeded; /* up to the last that has a column */
	FcMarker null_marker;
	FcMarker default_marker;
	bool is_filler[256]; /* the bytes of rows that are blank */
	uint32 breaks;		 /* in the latest row, and not yet counted */

	uint64 examined_line; /* the row that the next field is about */
	bool row_all_quoted;
} ExcelParser;

static void
begin_input(FcImport *import)
{
	const CopyFormatOptions *options = &import->request->options.core;
	ExcelParser *parser = import->parser_state;
	MemoryContext caller;

	if (parser == NULL)
	{
		const char *default_marker = fc_compat_default_marker(options);

		import->parser_state = parser = palloc0(sizeof(ExcelParser));
		parser->splitter = fc_import_splitter(import, FC_SYNTAX_EXCEL);
		fc_marker_init(&parser->null_marker, options->null_print);
		if (default_marker != NULL)
			fc_marker_init(&parser->default_marker, default_marker);
	}

	caller = MemoryContextSwitchTo(import->input_context);
	fc_excel_read_layout(import, parser->splitter, &parser->layout);
	MemoryContextSwitchTo(caller);
	parser->cells = NULL;
	parser->examined_line = 0;
}

/* The import has its columns only once the first header has been read. */
static void
describe_cells(FcImport *import, ExcelParser *parser)
{
	const FcExcelLayout *layout = &parser->layout;
	const FcDialect *dialect = &parser->splitter->dialect;
	bool commas = import->request->options.decimal == ',';
	FcColumn *column = import->columns;

	parser->cells = MemoryContextAllocZero(import->input_context,
										   layout->ncells * sizeof(Cell));
	for (int i = 0; i < layout->ncells; i++)
	{
		Cell *cell = &parser->cells[i];

		cell->kind = FC_CELL_TRIMMED;
		if (!layout->named[i])
			continue;
		cell->column = column++;
		cell->kind = fc_cell_kind(cell->column->reader.type);
		cell->direct =
			cell->column->plain && !layout->padded &&
			parser->default_marker.text.data == NULL &&
			!(layout->all_quoted && parser->null_marker.text.len > 0) &&
			cell->kind != FC_CELL_MONEY &&
			!(cell->kind == FC_CELL_NUMBER && commas);
		parser->nneeded = i + 1;
	}

	for (int c = 0; c < 256; c++)
		parser->is_filler[c] = c == ' ' || c == '\t' || c == '\r' ||
							   c == '\n' || c == (uint8) dialect->delimiter ||
							   c == (uint8) dialect->quote;
}

static const char *
column_name(const ExcelParser *parser, size_t cell)
{
	if (cell >= parser->layout.ncells || parser->cells[cell].column == NULL)
		return NULL;
	return parser->cells[cell].column->name;
}

static bool
is_quoted(const FcSplitter *splitter, FcRawField raw)
{
	return raw.escaped || *raw.text == splitter->dialect.quote;
}

static bool
is_blank_cell(FcImport *import, const FcSplitter *splitter, FcRawField raw)
{
	return fc_cell_trim(fc_import_value(import, splitter, raw, NULL)).len == 0;
}

/*
 * Is a line of fillers without values?  Empty or blank strings are values if
 * an export could have written the line.
 */
static pg_noinline bool
has_no_value(FcImport *import, const ExcelParser *parser, FcLine line)
{
	const FcExcelLayout *layout = &parser->layout;
	bool exported = line.nfields == layout->ncells && !layout->padded &&
					!layout->all_quoted;
	bool has_string = false;

	for (int i = 0; line.nfields > 0; i++)
	{
		FcRawField raw = fc_line_shift(&line);

		if (!is_blank_cell(import, parser->splitter, raw))
			return false;
		if (raw.len > 0 && exported)
			has_string = exported = parser->cells[i].kind == FC_CELL_VERBATIM;
	}
	return !has_string;
}

/* Before version 18, psql sends the \. that ends the data in a script. */
static inline bool
is_end_marker(const FcImport *import, const ExcelParser *parser)
{
	const char *text = fc_splitter_position(parser->splitter);

	return unlikely(memcmp(text, "\\.", 2) == 0) &&
		   (text[2] == '\r' || text[2] == '\n') && import->input->name == NULL;
}

static inline bool
is_all_filler(const ExcelParser *parser)
{
	const char *text = fc_splitter_position(parser->splitter);
	FcLine line;

	if (!parser->is_filler[(uint8) *text])
		return false;
	fc_splitter_peek(parser->splitter, &line);
	for (size_t i = 1; i < fc_line_length(&line); i++)
		if (!parser->is_filler[(uint8) text[i]])
			return false;
	return true;
}

static void
refuse_unfinished_line(FcImport *import, const ExcelParser *parser,
					   FcWindowStatus status)
{
	const char *start = import->window.start;
	FcText *value = &import->at.value;
	size_t cell;

	value->data = fc_splitter_unfinished(parser->splitter, &cell);
	value->len = import->window.end - value->data;
	import->at.column = column_name(parser, cell);
	if (status == FC_WINDOW_INVALID)
	{
		/* The splitter waits for the byte after a CR. */
		if (value->len > 0 && value->data[value->len - 1] == '\r' &&
			!parser->splitter->scan.carry.quoted)
		{
			import->at.column = column_name(parser, 0);
			value->len = 0;
		}
		fc_excel_refuse_encoding(import);
	}

	import->at.line +=
		1 + fc_count_newlines((FcText){start, value->data - start});
	if (cell >= FC_SCAN_MAX_FIELDS)
		ereport(ERROR,
				(errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				 errmsg("the row has %d cells or more", FC_SCAN_MAX_FIELDS)));
	ereport(
		ERROR,
		(errcode(ERRCODE_BAD_COPY_FILE_FORMAT),
		 errmsg("unclosed quote, opened in cell %zu of line %llu", cell + 1,
				(unsigned long long) import->at.line),
		 status == FC_WINDOW_END
			 ? errdetail("The file ends before the closing quote.")
			 : errdetail(
				   "The next quote is followed by more text, so it does not end the cell."),
		 errhint(
			 "A cell that starts with a quote must end with one, and have those inside it doubled. If the file does not quote its cells, give QUOTE a character that it lacks.")));
}

/* Gets a whole line from the splitter; returns false at the end of the input.
 */
static bool
split_line(FcImport *import, const ExcelParser *parser)
{
	FcSplitter *splitter = parser->splitter;
	FcWindow *window = &import->window;
	FcWindowStatus status = FC_WINDOW_MORE;

	fc_import_release(import, splitter);
	for (;;)
	{
		fc_splitter_scan(splitter, window->start, fc_window_length(window));
		if (fc_splitter_has_line(splitter))
			return true;
		if (status == FC_WINDOW_END && fc_window_length(window) == 0)
			return false;
		if (status != FC_WINDOW_MORE || fc_splitter_stopped(splitter))
			refuse_unfinished_line(import, parser, status);

		import->at.line++;
		status = fc_excel_extend(import);
		import->at.line--;
	}
}

/* Where a row's first value is text, nothing else tells totals from data. */
static bool
looks_like_totals(const ExcelParser *parser, FcText row)
{
	static const char *const words[] = {"total", "totals", "grand total",
										"sum"};
	const char *end = row.data + row.len;
	const char *word = row.data;

	while (word < end && parser->is_filler[(uint8) *word])
		word++;
	for (size_t i = 0; i < lengthof(words); i++)
	{
		size_t len = strlen(words[i]);

		if ((size_t) (end - word) > len &&
			pg_strncasecmp(word, words[i], len) == 0 &&
			(word[len] == ':' ||
			 (word[len] != ' ' && parser->is_filler[(uint8) word[len]])))
			return true;
	}
	return false;
}

static bool
find_row(FcImport *import)
{
	ExcelParser *parser = import->parser_state;
	FcSplitter *splitter = parser->splitter;
	bool after_totals = import->at.text.data != NULL && !import->skipped &&
						looks_like_totals(parser, import->at.text);
	bool after_marker = false;
	uint64 last_row = import->at.line;

	if (parser->cells == NULL)
		describe_cells(import, parser);
	import->at.line += parser->breaks;
	parser->breaks = 0;

	while (fc_splitter_has_line(splitter) || split_line(import, parser))
	{
		FcLine line;

		fc_splitter_peek(splitter, &line);
		fc_arena_reset(&import->arena);
		if (after_marker)
			ereport(ERROR, (errcode(ERRCODE_BAD_COPY_FILE_FORMAT),
							errmsg("data follows the end-of-copy marker"),
							errhint("If \\. is a value, put it in quotes.")));
		after_marker = is_end_marker(import, parser);
		if (!after_marker &&
			!(is_all_filler(parser) && has_no_value(import, parser, line)))
			return true;
		import->at.line += 1 + line.breaks;
		fc_splitter_skip(splitter);
	}

	if (after_totals)
		ereport(WARNING,
				(errmsg("the last row, on line %llu, may hold totals",
						(unsigned long long) last_row),
				 errdetail("It fits the columns, so it was loaded as data.")));
	return false;
}

static void
refuse_cell(FcImport *import, const Cell *cell, const FcCellProblem *problem)
{
	FcText value = fc_cell_trim(import->at.value);
	bool is_date = cell->kind == FC_CELL_DATE;

	/* A missing option is the statement's fault, not this row's. */
	if (import->soft_errors != NULL && !problem->ambiguous)
	{
		fc_core_skip_row(import);
		return;
	}
	ereport(
		ERROR,
		(errcode(is_date ? ERRCODE_INVALID_DATETIME_FORMAT
						 : ERRCODE_INVALID_TEXT_REPRESENTATION),
		 errmsg("%s %s \"%.*s\"", problem->ambiguous ? "ambiguous" : "invalid",
				is_date ? "date" : "number",
				pg_mbcliplen(value.data, (int) value.len, FC_SHOWN_BYTES),
				value.data),
		 errdetail("%s", problem->detail), errhint("%s", problem->hint)));
}

/* Are all cells of the current row quoted, or else empty? */
static bool
is_all_quoted(const FcImport *import, ExcelParser *parser)
{
	FcLine line;

	if (parser->examined_line == import->at.line)
		return parser->row_all_quoted;

	parser->examined_line = import->at.line;
	parser->row_all_quoted = true;
	fc_splitter_peek(parser->splitter, &line);
	while (line.nfields > 0 && parser->row_all_quoted)
	{
		FcRawField raw = fc_line_shift(&line);

		parser->row_all_quoted =
			raw.len == 0 || is_quoted(parser->splitter, raw);
	}
	return parser->row_all_quoted;
}

/* A cell's value without what surrounds it, or none for NULL. */
static FcText
clean_cell(FcImport *import, ExcelParser *parser, const Cell *cell,
		   FcRawField raw)
{
	const FcSplitter *splitter = parser->splitter;
	FcText value = fc_import_value(import, splitter, raw, NULL);

	if (cell->kind != FC_CELL_VERBATIM)
		value = fc_cell_trim(value);
	import->at.value = value;

	if (fc_marker_matches(&parser->null_marker, raw))
		return (FcText){0};
	if (cell->kind != FC_CELL_VERBATIM && value.len == 0)
		return (FcText){0};

	/*
	 * Quotes tell a value from the NULL string, unless the program that wrote
	 * the file quotes everything.
	 */
	if (fc_marker_matches(&parser->null_marker,
						  (FcRawField){value.data, value.len, false}) &&
		(!is_quoted(splitter, raw) ||
		 (parser->layout.all_quoted && is_all_quoted(import, parser))))
		return (FcText){0};

	return import->request->options.escape_formulas ? fc_cell_unguard(value)
													: value;
}

static pg_noinline void
read_cell(FcImport *import, const Cell *cell, FcRawField raw, Datum *values,
		  bool *nulls)
{
	ExcelParser *parser = import->parser_state;
	FcColumn *column = cell->column;
	const FcCellProblem *problem = NULL;
	FcText value;

	if (column == NULL || column->ignored)
		return;
	if (parser->layout.padded && cell > parser->cells && !raw.escaped &&
		raw.len > 0 && *raw.text == ' ')
		raw = (FcRawField){raw.text + 1, raw.len - 1, false};

	import->at.column = column->name;
	value = fc_column_force(column, clean_cell(import, parser, cell, raw),
							parser->null_marker.text);
	if (parser->default_marker.text.data != NULL &&
		fc_marker_matches(&parser->default_marker, raw))
	{
		fc_column_check_default(column);
		values[column->index] = ExecEvalExpr(
			column->default_value, import->econtext, &nulls[column->index]);
		import->at.column = NULL;
		return;
	}

	if (value.len > 0 && value.data != NULL && cell->kind != FC_CELL_VERBATIM)
	{
		size_t room = value.len + FC_CELL_GROWTH;
		char *dst = fc_arena_reserve(&import->arena, room);

		fc_arena_commit(&import->arena, room);
		problem =
			fc_cell_respell(&value, dst, cell->kind, &import->request->options);
		import->at.hint =
			"If this stands for a missing value, name it with the NULL option. Remove any rows of totals, units or notes from the file.";
	}

	if (problem == NULL)
		fc_column_input(import, column, value, values, nulls);
	else
	{
		import->at.hint = NULL;
		refuse_cell(import, cell, problem);
	}
	import->at.hint = NULL;
	import->at.column = NULL;
}

/* Cells that have no column must be blank, and the others must be there. */
static pg_noinline void
check_cells(FcImport *import, const ExcelParser *parser)
{
	const FcExcelLayout *layout = &parser->layout;
	FcLine line;
	int ncells;

	fc_splitter_peek(parser->splitter, &line);
	ncells = (int) line.nfields;
	for (int i = 0; i < ncells; i++)
	{
		FcRawField raw = fc_line_shift(&line);

		if (column_name(parser, i) == NULL &&
			(layout->undelimited ||
			 !is_blank_cell(import, parser->splitter, raw)))
			ereport(
				ERROR,
				(errcode(ERRCODE_BAD_COPY_FILE_FORMAT),
				 errmsg("extra data in cell %d, which belongs to no column",
						i + 1),
				 errhint(
					 "A value that contains the separator, \"%c\", must be quoted. If that is not the file's separator, use DELIMITER%s.",
					 parser->splitter->dialect.delimiter,
					 layout->undelimited ? ", or DECIMAL ',' for decimal commas"
										 : "")));
	}

	for (int i = ncells; i < parser->nneeded; i++)
		if (column_name(parser, i) != NULL)
			ereport(
				ERROR,
				(errcode(ERRCODE_BAD_COPY_FILE_FORMAT),
				 errmsg("missing data for column \"%s\"",
						column_name(parser, i)),
				 errdetail("The row ends after cell %d of %d.", ncells,
						   parser->nneeded),
				 errhint(
					 "Empty cells need their separators too. Remove any rows of totals or notes from the file.")));
}

/* Reads a cell as plain CSV would, unless it may need more than that. */
static pg_attribute_always_inline bool
read_directly(FcImport *import, const ExcelParser *parser, FcColumn *column,
			  FcRawField raw, Datum *values, bool *nulls)
{
	const FcSplitter *splitter = parser->splitter;
	Datum *value = &values[column->index];

	if (fc_marker_matches(&parser->null_marker, raw))
		return true;
	nulls[column->index] = false;
	if (unlikely(raw.escaped))
		return raw.text[0] == splitter->dialect.quote && raw.text[1] != '\'' &&
			   fc_column_read_escaped(import, column, splitter, raw.text,
									  raw.len, value);
	fc_field_strip_quotes(&raw, splitter->dialect.quote);
	return raw.len > 0 && *raw.text != '\'' &&
		   fc_read(&column->reader, raw.text, raw.len, value);
}

static bool
read_row(FcImport *import, Datum *values, bool *nulls)
{
	ExcelParser *parser = import->parser_state;
	FcSplitter *splitter = parser->splitter;
	const Cell *cell = parser->cells;
	FcLine line;

	/* People look for a row on the line where it starts. */
	fc_splitter_peek(splitter, &line);
	import->at.line += 1 + parser->breaks;
	import->at.text = (FcText){line.text + line.start, fc_line_length(&line)};
	parser->breaks = line.breaks;
	if (unlikely(line.nfields != import->ncolumns ||
				 parser->nneeded != import->ncolumns))
		check_cells(import, parser);

	for (; cell < parser->cells + parser->nneeded; cell++)
	{
		FcRawField raw = fc_line_shift(&line);

		if (likely(cell->direct) &&
			read_directly(import, parser, cell->column, raw, values, nulls))
			continue;
		read_cell(import, cell, raw, values, nulls);
		if (import->skipped)
			break;
	}

	fc_splitter_skip(splitter);
	return fc_splitter_has_line(splitter) && !is_all_filler(parser) &&
		   !is_end_marker(import, parser);
}

const FcParser fc_excel_parser = {
	.begin = begin_input,
	.find = find_row,
	.read = read_row,
};
