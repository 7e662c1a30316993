/*
 * options_text.c
 *		Parsing a function's "options" argument with the server's grammar.
 */
#include "postgres.h"

#include <ctype.h>

#include "parser/parser.h"
#include "parser/scanner.h"
#include "parser/scansup.h"

#include "base/options.h"

/* A position in the statement that we built would mean nothing to the user. */
static void
options_error_context(void *text)
{
	errposition(0);
	errcontext("COPY options \"%s\"", (const char *) text);
}

/* Does this word start here? */
static bool
is_word(const char *text, const char *word)
{
	size_t len = strlen(word);

	return pg_strncasecmp(text, word, len) == 0 &&
		   !isalnum((unsigned char) text[len]) && text[len] != '_';
}

/*
 * From version 16 on, the grammar takes the words FORMAT JSON for a clause of
 * SQL/JSON unless the second is quoted.  In our own statement we can see to it.
 */
static char *
quote_format_json(const char *text)
{
	core_yy_extra_type extra;
	core_yyscan_t scanner =
		scanner_init(text, &extra, &ScanKeywords, ScanKeywordTokens);
	core_YYSTYPE value;
	YYLTYPE at;
	bool after_format = false;
	char *result = NULL;

	extra.escape_string_warning = false; /* the parser will give it */
	while (result == NULL && core_yylex(&value, &at, scanner) != 0)
	{
		if (after_format && is_word(text + at, "json"))
			result =
				psprintf("%.*s'json'%s", at, text, text + at + strlen("json"));
		after_format = is_word(text + at, "format");
	}
	scanner_finish(scanner);
	return result != NULL ? result : pstrdup(text);
}

List *
fc_options_from_text(const char *text)
{
	ErrorContextCallback callback = {.previous = error_context_stack,
									 .callback = options_error_context,
									 .arg = unconstify(char *, text)};
	List *statements;
	List *list;
	ListCell *cell;

	while (scanner_isspace(*text))
		text++;
	if (*text == '\0')
		return NIL;

	/*
	 * The statement is only parsed.  The grammar allows nothing after the
	 * options of a COPY TO, and the newline ends any comment, so text that
	 * closes the parenthesis itself can only parse as several statements.
	 */
	error_context_stack = &callback;
	statements =
		raw_parser(psprintf("COPY t TO STDOUT (%s\n)", quote_format_json(text)),
				   RAW_PARSE_DEFAULT);
	if (list_length(statements) != 1)
		ereport(
			ERROR,
			(errcode(ERRCODE_SYNTAX_ERROR),
			 errmsg(
				 "options must be a list of COPY options and nothing else")));
	error_context_stack = callback.previous;

	list =
		castNode(CopyStmt, linitial_node(RawStmt, statements)->stmt)->options;
	foreach(cell, list)
	{
		lfirst_node(DefElem, cell)->location = -1;
		fc_options_refuse_repeat(list, lfirst(cell), NULL);
	}
	return list;
}
