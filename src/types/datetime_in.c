/*
 * datetime_in.c
 *		Readers for date, time, timestamp and timestamptz.
 *
 * They take ISO 8601 with a four-digit year, which the server reads the same
 * way under every DateStyle.
 */
#include "postgres.h"

#include "pgtime.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/timestamp.h"

#include "types/families_in.h"

#define FC_DATE_LEN 10
#define FC_UNIX_EPOCH_DAYS (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE)

/* What is known about the session's time zone. */
typedef struct FcZoneCache
{
	pg_tz *zone;
	bool iso_letters; /* "T" and "Z" mean what ISO 8601 says */

	/* Local times in this range of Unix seconds have this offset. */
	pg_time_t from;
	pg_time_t until;
	int seconds_east;
} FcZoneCache;

/* Indexed by precision. */
static const int32 microseconds_per_unit[] = {1000000, 100000, 10000,
											  1000,	   100,	   10};

/* Reads "12:34:56" with the given separator, from a word of fc_load_digits. */
static inline bool
split_triple(uint64 digits, char separator, uint32 parts[3])
{
	const uint64 places = UINT64CONST(0x0000010000010000);
	uint64 pairs;

	digits ^= places * (uint8) (separator ^ '0');
	pairs = fc_digits_pairs(digits);
	parts[0] = pairs & 0xFF;
	parts[1] = pairs >> 24 & 0xFF;
	parts[2] = pairs >> 48 & 0xFF;
	return (fc_non_digits(digits) | (digits & places * 0xFF)) == 0;
}

/* Reads the FC_DATE_LEN bytes of "2000-12-31". */
static pg_attribute_always_inline bool
parse_date(const char *src, DateADT *date)
{
	/* Counted from March, so that a leap day comes last. */
	static const uint16 days_before[] = {306, 337, 0,	31,	 61,  92,
										 122, 153, 184, 214, 245, 275};
	uint32 century;
	uint32 parts[3];
	uint32 year;
	uint32 month;
	uint32 day;

	if (!fc_parse_short(src, 2, &century) ||
		!split_triple(fc_load_digits(src + 2), '-', parts))
		return false;
	year = century * 100 + parts[0];
	month = parts[1] - 1;
	day = parts[2] - 1;
	if (year == 0 || month >= MONTHS_PER_YEAR ||
		(day >= (uint32) day_tab[0][month] &&
		 day >= (uint32) day_tab[isleap(year)][month]))
		return false;

	/* 1 January 2000 is day 730425 after 1 March of the year 0. */
	year -= month < 2;
	*date = (DateADT) (year * 365 + year / 4 - year / 100 + year / 400 +
					   days_before[month] + day) -
			730425;
	return true;
}

/* Reads the digits after the point.  Returns their end, or NULL. */
static inline const char *
parse_fraction(const char *src, const char *end, uint32 *microseconds)
{
	uint64 digits = fc_load_digits(src);
	size_t count = fc_digits_count(digits, end - src);
	uint32 hundredths = fc_digits_value(fc_digits_left(digits, count));

	/* The server rounds in floating point, which may tip a tie either way. */
	*microseconds = (hundredths + 50) / 100;
	if (count == 0 || hundredths % 100 == 50 || *microseconds == USECS_PER_SEC)
		return NULL;

	/* A ninth digit cannot change the rounding now. */
	src += count;
	return src + (count == 8 && src < end && *src >= '0' && *src <= '9');
}

/* Reads "12:34", "12:34:56" or "12:34:56.789".  Returns the end, or NULL. */
static pg_attribute_always_inline const char *
parse_time(const char *src, const char *end, TimeADT *time)
{
	uint64 digits = fc_load_digits(src);
	uint32 microseconds = 0;
	uint32 parts[3];

	if (end - src >= 8 && src[5] == ':')
	{
		src += 8;
		if (src < end && *src == '.')
			src = parse_fraction(src + 1, end, &microseconds);
	}
	else if (end - src >= 5)
	{
		src += 5;
		digits = fc_digits_left(digits, 5) | (uint64) (':' ^ '0') << 40;
	}
	else
		return NULL;

	if (!split_triple(digits, ':', parts) || parts[0] >= HOURS_PER_DAY ||
		parts[1] >= MINS_PER_HOUR || parts[2] >= SECS_PER_MINUTE)
		return NULL;
	*time = (parts[0] * SECS_PER_HOUR + parts[1] * SECS_PER_MINUTE + parts[2]) *
				USECS_PER_SEC +
			microseconds;
	return src;
}

/* Reads all of "+01", "+0130", "+01:30" or "+01:30:59". */
static inline bool
parse_offset(const char *src, size_t len, int *seconds_east)
{
	uint32 parts[3] = {0, 0, 0};
	bool valid = false;

	if (len == 3)
		valid = fc_parse_short(src + 1, 2, &parts[0]);
	else if (len == 5 || (len == 6 && src[3] == ':'))
		valid = fc_parse_short(src + 1, 2, &parts[0]) &&
				fc_parse_short(src + len - 2, 2, &parts[1]);
	else if (len == 9)
		valid = split_triple(fc_load_digits(src + 1), ':', parts);

	if (!valid || (*src != '+' && *src != '-') || parts[0] > MAX_TZDISP_HOUR ||
		parts[1] >= MINS_PER_HOUR || parts[2] >= SECS_PER_MINUTE)
		return false;
	*seconds_east = (int) (parts[0] * SECS_PER_HOUR +
						   parts[1] * SECS_PER_MINUTE + parts[2]);
	if (*src == '-')
		*seconds_east = -*seconds_east;
	return true;
}

/* Mirrors AdjustTimestampForTypmod() and AdjustTimeForTypmod(). */
static inline int64
round_to_precision(int64 time, int32 typmod)
{
	int64 unit;

	if (typmod < 0 || typmod >= MAX_TIMESTAMP_PRECISION)
		return time;
	unit = microseconds_per_unit[typmod];
	return (time + (time < 0 ? -unit : unit) / 2) / unit * unit;
}

bool
fc_prepare_timestamp(FcReader *reader, bool binary)
{
	reader->state = palloc0(sizeof(FcZoneCache));
	return true;
}

/* A trigger may have set TimeZone since the last row. */
static inline FcZoneCache *
current_zone(FcReader *reader)
{
	FcZoneCache *cache = reader->state;
	int offset;

	if (unlikely(cache->zone != session_timezone))
		*cache = (FcZoneCache){
			.zone = session_timezone,
			.iso_letters =
				fc_compat_zone_abbreviation("t", &offset) == UNKNOWN_FIELD &&
				fc_compat_zone_abbreviation("z", &offset) == TZ && offset == 0};
	return cache;
}

/*
 * Mirrors DetermineTimeZoneOffset(), which looks for the next transition from a
 * day earlier, and leaves times within a day of a transition to it.
 */
static pg_noinline int
look_up_offset(FcZoneCache *cache, pg_time_t local)
{
	pg_time_t earlier = local - SECS_PER_DAY;
	pg_time_t transition;
	long before;
	long after;
	int is_dst;
	int found = pg_next_dst_boundary(&earlier, &before, &is_dst, &transition,
									 &after, &is_dst, cache->zone);
	struct pg_tm fields;

	if (found == 0 || (found > 0 && local < transition - SECS_PER_DAY &&
					   Min(before, after) > -SECS_PER_DAY))
	{
		cache->from = local;
		cache->until = found ? transition - SECS_PER_DAY : PG_INT64_MAX;
		cache->seconds_east = (int) before;
		return cache->seconds_east;
	}

	fields = *pg_gmtime(&local);
	fields.tm_year += 1900;
	fields.tm_mon += 1;
	return -DetermineTimeZoneOffset(&fields, cache->zone);
}

static inline int
session_offset(FcReader *reader, DateADT date, TimeADT time)
{
	FcZoneCache *cache = current_zone(reader);
	pg_time_t local = (pg_time_t) (date + FC_UNIX_EPOCH_DAYS) * SECS_PER_DAY +
					  time / USECS_PER_SEC;

	if (local >= cache->from && local < cache->until)
		return cache->seconds_east;
	return look_up_offset(cache, local);
}

/* Without "zoned", an offset must be valid but has no effect. */
static pg_attribute_always_inline bool
read_timestamp(FcReader *reader, const char *src, size_t len, bool zoned,
			   Datum *value)
{
	const char *end = src + len;
	DateADT date;
	TimeADT time = 0;
	int seconds_east = 0;

	if (len < FC_DATE_LEN || !parse_date(src, &date))
		return false;
	src += FC_DATE_LEN;

	if (src < end)
	{
		if (*src != ' ' && !(*src == 'T' && current_zone(reader)->iso_letters))
			return false;
		src = parse_time(src + 1, end, &time);
		if (src == NULL)
			return false;
	}

	if (src == end)
	{
		if (zoned)
			seconds_east = session_offset(reader, date, time);
	}
	else if (!parse_offset(src, end - src, &seconds_east) &&
			 !(end - src == 1 && *src == 'Z' &&
			   current_zone(reader)->iso_letters))
		return false;

	time += date * USECS_PER_DAY - (zoned ? seconds_east * USECS_PER_SEC : 0);
	*value = TimestampGetDatum(round_to_precision(time, reader->typmod));
	return true;
}

bool
fc_read_timestamp(FcReader *reader, const char *src, size_t len, Datum *value)
{
	return read_timestamp(reader, src, len, false, value);
}

bool
fc_read_timestamptz(FcReader *reader, const char *src, size_t len, Datum *value)
{
	return read_timestamp(reader, src, len, true, value);
}

bool
fc_read_date(FcReader *reader, const char *src, size_t len, Datum *value)
{
	DateADT date;

	if (len != FC_DATE_LEN || !parse_date(src, &date))
		return false;
	*value = DateADTGetDatum(date);
	return true;
}

bool
fc_read_time(FcReader *reader, const char *src, size_t len, Datum *value)
{
	TimeADT time = 0;

	if (parse_time(src, src + len, &time) != src + len)
		return false;
	*value = TimeADTGetDatum(round_to_precision(time, reader->typmod));
	return true;
}

bool
fc_recv_date(FcReader *reader, const char *src, size_t len, Datum *value)
{
	DateADT date = fc_load_int32(src);

	*value = DateADTGetDatum(date);
	return len == sizeof(date) && IS_VALID_DATE(date);
}

bool
fc_recv_time(FcReader *reader, const char *src, size_t len, Datum *value)
{
	TimeADT time = fc_load_int64(src);

	if (len != sizeof(time) || time < 0 || time > USECS_PER_DAY)
		return false;
	*value = TimeADTGetDatum(round_to_precision(time, reader->typmod));
	return true;
}

/* Serves timestamptz too.  Leaves a week at either end for zones to move in. */
bool
fc_recv_timestamp(FcReader *reader, const char *src, size_t len, Datum *value)
{
	Timestamp time = fc_load_int64(src);

	if (len != sizeof(time) || time < MIN_TIMESTAMP + 7 * USECS_PER_DAY ||
		time >= END_TIMESTAMP - 7 * USECS_PER_DAY)
		return false;
	*value = TimestampGetDatum(round_to_precision(time, reader->typmod));
	return true;
}
