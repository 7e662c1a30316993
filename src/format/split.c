/*
 * split.c
 *		Splitting text and CSV into lines and fields.
 */
#include <string.h>

#include "format/split.h"

void
fc_splitter_reset(FcSplitter *splitter)
{
	splitter->ntaken = 0;
	splitter->scan.lines[0] = (FcLineEnd){0};
	memset(&splitter->scan, 0, offsetof(FcScan, ends));
	splitter->scan.carry.starts_field = 1;
	splitter->scan.carry.before_field = 1;
}

void
fc_splitter_keep_first(FcSplitter *splitter)
{
	FcScan *scan = &splitter->scan;

	fc_splitter_reset(splitter);
	scan->nlines = 1;
	scan->nfields = scan->lines[1].nfields;
	scan->breaks = scan->lines[1].breaks;
	scan->scanned = scan->lines[1].next;
}

size_t
fc_splitter_release(FcSplitter *splitter)
{
	FcScan *scan = &splitter->scan;
	FcLineEnd taken = scan->lines[splitter->ntaken];

	if (splitter->ntaken == 0)
		return 0;

	/* Keep what is known of the unfinished line. */
	scan->scanned -= taken.next;
	scan->nfields -= taken.nfields;
	scan->breaks -= taken.breaks;
	scan->nlines = 0;
	for (uint32_t i = 0; i < scan->nfields; i++)
		scan->ends[i] = scan->ends[taken.nfields + i] - taken.next;

	splitter->ntaken = 0;
	return taken.next;
}

/* Mirrors the cases in which CopyReadLineText() looks beyond a CR. */
static bool
looks_beyond_cr(const FcDialect *dialect)
{
	return dialect->syntax != FC_SYNTAX_TEXT ||
		   dialect->newline == FC_NEWLINE_ANY ||
		   dialect->newline == FC_NEWLINE_CRLF;
}

void
fc_splitter_scan(FcSplitter *splitter, const char *text, size_t len)
{
	splitter->text = text;
	if (len > 0 && text[len - 1] == '\r' && looks_beyond_cr(&splitter->dialect))
		len--;
	if (!splitter->scan.irregular && splitter->scan.scanned < len)
		splitter->kernels->scan(&splitter->scan, &splitter->dialect, text, len);
}

const char *
fc_splitter_unfinished(const FcSplitter *splitter, size_t *nfields)
{
	const FcScan *scan = &splitter->scan;

	*nfields = scan->nfields;
	if (scan->nfields == 0)
		return splitter->text;
	return splitter->text +
		   (scan->ends[scan->nfields - 1] & ~FC_FIELD_ESCAPED) + 1;
}

char *
fc_field_unescape(const FcSplitter *splitter, char *dst, FcRawField field,
				  bool *unchecked)
{
	const FcDialect *dialect = &splitter->dialect;

	if (dialect->syntax == FC_SYNTAX_TEXT)
		return splitter->kernels->unescape_text(dst, field.text, field.len,
												unchecked);

	if (dialect->syntax == FC_SYNTAX_EXCEL)
	{
		/* The cell is quoted, and spaces around the quotes mean nothing. */
		for (; *field.text != dialect->quote; field.len--)
			field.text++;
		while (field.text[field.len - 1] != dialect->quote)
			field.len--;
	}
	return splitter->kernels->unquote(dst, field.text, field.len,
									  dialect->quote, dialect->escape);
}
