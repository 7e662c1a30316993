/*
 * excel_date.c
 *		Dates as spreadsheets show them: 23.04.2025, 4/23/2025 and the like.
 *
 * The server would read 03/04/2025 by DateStyle and 1/2/65 as in 2065, which
 * says nothing about the file.  It gets only dates that have one meaning.
 */
#include "postgres.h"

#include "utils/datetime.h"

#include "format/excel_spelling.h"

static const FcCellProblem unknown_order = {
	true, "Either the day or the month may come first.",
	"Use DATE_ORDER dmy or DATE_ORDER mdy."};

static const FcCellProblem wrong_order = {
	false, "The number in the month's place is greater than 12.",
	"DATE_ORDER dmy puts the day first, and DATE_ORDER mdy the month."};

static const FcCellProblem short_year = {
	true, "It has no year of four digits.",
	"Save the column with dates such as 2025-04-23."};

static const FcCellProblem serial_number = {
	true,
	"It looks like a spreadsheet's count of days, which may start in 1900 or in 1904.",
	"Save the column with dates such as 2025-04-23."};

static const FcCellProblem unknown_layout = {
	false, "It is not in a known layout.",
	"Save the column with dates such as 2025-04-23."};

typedef struct Number
{
	const char *text;
	size_t digits;
} Number;

static int
small_value(Number number)
{
	int last = number.text[number.digits - 1] - '0';

	return number.digits == 1 ? last : (number.text[0] - '0') * 10 + last;
}

static char *
put_two_digits(char *dst, int value)
{
	*dst++ = '-';
	*dst++ = (char) ('0' + value / 10);
	*dst++ = (char) ('0' + value % 10);
	return dst;
}

/* Reads three numbers with one kind of separator.  Returns their end or NULL.
 */
static const char *
read_numbers(const char *text, const char *end, Number numbers[3])
{
	char separator = 0;

	for (int i = 0;; i++)
	{
		numbers[i] = (Number){text, fc_cell_digits(text, end)};
		text += numbers[i].digits;
		if (numbers[i].digits == 0)
			return NULL;
		if (i == 2)
			return text;

		if (text == end || strchr("./- ", *text) == NULL ||
			(i == 1 && *text != separator))
			return NULL;
		separator = *text++;
		text += fc_cell_space(text, end);
	}
}

static size_t
longest_number(const char *text, const char *end)
{
	size_t longest = 0;

	while (text < end)
	{
		size_t digits = fc_cell_digits(text, end);

		longest = Max(longest, digits);
		text += Max(digits, 1);
	}
	return longest;
}

static bool
names_month(const char *text, const char *end)
{
	for (; end - text >= 3; text++)
		for (int month = 0; month < MONTHS_PER_YEAR; month++)
			if (pg_strncasecmp(text, months[month], 3) == 0)
				return true;
	return false;
}

/* For a cell that does not start with three numbers. */
static const FcCellProblem *
check_other_layout(const char *text, const char *end)
{
	size_t digits = fc_cell_digits(text, end);
	const char *rest = text + digits;
	size_t longest = longest_number(text, end);

	/* Words such as "infinity", and 20250423. */
	if (longest == 0 || digits == 8)
		return NULL;
	if (names_month(text, end))
		return longest >= 4 ? NULL : &short_year;
	if (rest < end && (*rest == '.' || *rest == ','))
		rest += 1 + fc_cell_digits(rest + 1, end);
	return digits == 5 && rest == end ? &serial_number : &unknown_layout;
}

const FcCellProblem *
fc_cell_respell_date(FcText *cell, char *dst, FcDateOrder order)
{
	const char *end = cell->data + cell->len;
	Number numbers[3];
	const char *rest = read_numbers(cell->data, end, numbers);
	int first;
	int second;
	char *out;

	if (rest == NULL)
		return check_other_layout(cell->data, end);
	if (numbers[0].digits >= 4)
		return NULL;
	if (numbers[0].digits > 2 || numbers[1].digits > 2)
		return &unknown_layout;
	if (numbers[2].digits < 4)
		return &short_year;

	/* Wherever dates have full stops, the day comes first. */
	first = small_value(numbers[0]);
	second = small_value(numbers[1]);
	if (order == FC_DATE_ORDER_UNSET)
	{
		if (cell->data[numbers[0].digits] == '.' || first > 12 ||
			first == second)
			order = FC_DATE_ORDER_DMY;
		else if (second > 12)
			order = FC_DATE_ORDER_MDY;
		else
			return &unknown_order;
	}
	if ((order == FC_DATE_ORDER_DMY ? second : first) > 12)
		return &wrong_order;

	out = fc_cell_put(dst, numbers[2].text, numbers[2].digits);
	out = put_two_digits(out, order == FC_DATE_ORDER_DMY ? second : first);
	out = put_two_digits(out, order == FC_DATE_ORDER_DMY ? first : second);
	out = fc_cell_put(out, rest, end - rest);
	*cell = (FcText){dst, out - dst};
	return NULL;
}
