/*
 * float_out.c
 *		Writers for float4 and float8.
 *
 * The server prints the shortest decimal that lies strictly inside a value's
 * rounding interval, and of those the closest.  Where it uses no exponent, that
 * decimal can be found by exact integer arithmetic, as follows.
 *
 * Let the value be c * 2^-q, and m the least number for which 10^m > 2^q.  In
 * units of 10^-m the value is c * 5^m / 2^(q-m) and its interval is
 * 5^m / 2^(q-m) wide, which is between 1 and 10.  So the interval holds at most
 * one multiple of ten, and if it does, that is the shortest decimal.  If not,
 * the answer is the nearest whole number, which is always inside.  Neither can
 * fall on an end of the interval, because 5^m is odd.
 *
 * Exact ties, and the lopsided interval around a power of two, are left to the
 * server's printer, as is everything that needs an exponent.
 */
#include "postgres.h"

#include <math.h>

#include "common/shortest_dec.h"
#include "utils/float.h"
#include "utils/fmgroids.h"

#include "types/decimal_out.h"
#include "types/integer_out.h"
#include "types/powers.h"

#define FLOAT_ALPHABET "-+.0123456789e"
#define FLOAT8_FRACTION_BITS 52
#define FLOAT4_FRACTION_BITS 23

#ifdef HAVE_INT128

/* The bits after the point in the fixed-point numbers below */
#define POINT 60

static inline uint64
power_of_ten(int exponent)
{
	return powers_of_five[exponent] << exponent;
}

/* Without a branch, which digits would mispredict. */
static inline uint64
select_if(bool condition, uint64 then, uint64 otherwise)
{
	return otherwise ^ ((otherwise ^ then) & -(uint64) condition);
}

/* Writes 16 digits of a fraction, and returns how many are significant. */
static pg_attribute_always_inline size_t
put_sixteen(char *dst, uint64 fraction)
{
	uint64 high = fc_eight_digits(fraction / FC_1E8);
	uint64 low = fc_eight_digits(fraction % FC_1E8);
	bool has_low = fraction % FC_1E8 != 0;

	fc_store_word(dst, high);
	fc_store_word(dst + 8, low);
	return (size_t) 8 * has_low +
		   fc_significant_digits(select_if(has_low, low, high));
}

/* Writes decimal / 10^places, whose whole part is known. */
static pg_attribute_always_inline char *
put_decimal(char *dst, uint64 whole, uint64 decimal, int places)
{
	int extra = Max(places - 16, 0);
	uint64 head;
	size_t len;

	if (whole > 0)
	{
		dst = fc_put_uint64(dst, whole);
		*dst = '.';
		len = put_sixteen(dst + 1, (decimal - whole * power_of_ten(places)) *
									   power_of_ten(16 - places));
		return dst + len + (len > 0);
	}

	/* Up to four places come before the last sixteen. */
	decimal *= power_of_ten(16 + extra - places);
	head = decimal / power_of_ten(16);
	fc_store_word(dst,
				  '0' | '.' << 8 |
					  (uint64) fc_four_digits[head] >> (4 - extra) * 8 << 16);
	dst += 2 + extra;
	len = put_sixteen(dst, decimal - head * power_of_ten(16));
	while (unlikely(len == 0) && dst[-1] == '0')
		dst--;
	return dst + len;
}

/* Writes c * 2^-q, where c has its top bit at position "bits"; may decline. */
static pg_attribute_always_inline char *
put_fixed(char *dst, uint64 c, int q, int bits)
{
	int places = (q * 1233 >> 12) + 1; /* 1233 / 4096 is about log10(2) */
	uint64 width = powers_of_five[places] << (POINT - (q - places));
	uint128 value = (uint128) (c << (64 - POINT)) * width;
	uint64 floor = (uint64) (value >> 64);
	uint64 rest = (uint64) value;
	uint64 last_digit = floor % 10;
	uint64 above_ten = last_digit << POINT | rest >> (64 - POINT);
	uint64 decimal = floor + (rest >> 63);

	/* A whole number inside the interval would be the value itself. */
	uint64 whole = c >> Min(q, 63);

	decimal = select_if(above_ten < width / 2, floor - last_digit, decimal);
	decimal = select_if(above_ten + width / 2 > UINT64CONST(10) << POINT,
						floor - last_digit + 10, decimal);
	if (unlikely(rest == UINT64CONST(1) << 63 && decimal % 10 != 0) ||
		unlikely(c == UINT64CONST(1) << bits && above_ten != 0))
		return NULL;

	return put_decimal(dst, whole, decimal, places);
}

#else
#define put_fixed(dst, c, q, bits) NULL
#endif

/*
 * Writes a finite float, given its magnitude and its encoding, if it is zero or
 * between 0.0001 and "limit", where the server uses no exponent; may decline.
 */
static pg_attribute_always_inline char *
put_common(char *dst, double value, double limit, uint64 encoded, int bits,
		   int bias)
{
	uint64 top_bit = UINT64CONST(1) << bits;
	int exponent = (int) (encoded >> bits & (2 * bias + 1));

	dst = fc_put_sign(dst, signbit(value) != 0);
	value = fabs(value);
	if (likely(value > 0.00010001 && value < limit))
		return put_fixed(dst, top_bit | (encoded & (top_bit - 1)),
						 bias + bits - exponent, bits);
	if (value != 0)
		return NULL;
	*dst = '0';
	return dst + 1;
}

static char *
put_float8(char *dst, Datum datum, FcWriter *writer)
{
	float8 value;
	uint64 encoded = DatumGetUInt64(datum);
	char *end;

	memcpy(&value, &encoded, sizeof(value));
	if (unlikely(extra_float_digits <= 0 || !isfinite(value)))
		return NULL;
	end = put_common(dst, value, 1e15, encoded, FLOAT8_FRACTION_BITS, 1023);
	return likely(end != NULL)
			   ? end
			   : dst + double_to_shortest_decimal_bufn(value, dst);
}

static char *
put_float4(char *dst, Datum datum, FcWriter *writer)
{
	float4 value = DatumGetFloat4(datum);
	char *end;

	if (unlikely(extra_float_digits <= 0 || !isfinite(value)))
		return NULL;
	end = put_common(dst, value, 1e6, DatumGetUInt32(datum),
					 FLOAT4_FRACTION_BITS, 127);
	return likely(end != NULL)
			   ? end
			   : dst + float_to_shortest_decimal_bufn(value, dst);
}

const FcType fc_float_types[] = {
	{
		F_FLOAT8OUT,
		FC_CLASS_DECIMAL,
		.text = {put_float8, FLOAT_ALPHABET},
		.binary = FC_BINARY_WORD64,
		.json = {put_float8},
	},
	{
		F_FLOAT4OUT,
		FC_CLASS_DECIMAL,
		.text = {put_float4, FLOAT_ALPHABET},
		.binary = FC_BINARY_WORD32,
		.json = {put_float4},
	},
	{InvalidOid},
};
