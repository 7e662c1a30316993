/*
 * digits.h
 *		Reading digits, and finding where a run of ordinary bytes ends.
 *
 * Decimal numbers are too short to repay a call, so they are read inline, eight
 * bytes to an integer register.  Everything here may load up to FC_SIMD_SLACK
 * bytes past its input, and ignores their values.
 */
#ifndef FC_DIGITS_H
#define FC_DIGITS_H

#include <string.h>

#include "simd/simd.h"

typedef struct FcDigitKernels
{
	/* Decodes 2 * len hexadecimal digits to len bytes, or returns false. */
	bool (*unhex)(char *dst, const char *src, size_t len);

	/* Likewise for a uuid as uuid_out() spells it. */
	bool (*uuid)(char *dst, const char *src);

	/* Each of these returns how many bytes precede the first ... */

	/* ... NUL or byte beyond ASCII. */
	size_t (*ascii_span)(const char *src, size_t len);

	/* ... double quote, backslash or byte below the space. */
	size_t (*string_span)(const char *src, size_t len);

	/* ... of those, or space, comma or brace. */
	size_t (*element_span)(const char *src, size_t len);
} FcDigitKernels;

#define FC_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (uint8_t) (byte))

static const uint32_t fc_powers_of_ten[] = {
	1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};

/* Eight bytes, the first in the lowest place on any CPU. */
static inline uint64_t
fc_load_word(const char *src)
{
	uint64_t word;

	memcpy(&word, src, sizeof(word));
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
	word = __builtin_bswap64(word);
#endif
	return word;
}

/* As fc_load_word(), with the digits, and only those, turned into 0 to 9. */
static inline uint64_t
fc_load_digits(const char *src)
{
	return fc_load_word(src) ^ FC_EACH_BYTE('0');
}

/* Zero if all bytes are digits; else its lowest bit is in the first other. */
static inline uint64_t
fc_non_digits(uint64_t digits)
{
	return ((digits + FC_EACH_BYTE(0x80 - 10)) | digits) & FC_EACH_BYTE(0x80);
}

/* Keeps the first n <= 8 digits, with zeros after them. */
static inline uint64_t
fc_digits_left(uint64_t digits, size_t n)
{
	return digits & ~(UINT64_MAX << 4 * n << 4 * n);
}

/* Keeps the first n <= 8 digits, with zeros before them. */
static inline uint64_t
fc_digits_right(uint64_t digits, size_t n)
{
	size_t half = (32 - 4 * n) & 63;

	return digits << half << half;
}

/* How many of the first len bytes are digits, up to the first other. */
static inline size_t
fc_digits_count(uint64_t digits, size_t len)
{
	/* Bit 8 * i stands for byte i, and bit 63 for the one after the last. */
	uint64_t limit = UINT64_C(1) << (len < 8 ? 8 * len : 63);

	return (size_t) (__builtin_ctzll(fc_non_digits(digits) >> 7 | limit) + 1) /
		   8;
}

/* Byte i becomes the number that digits i and i + 1 make. */
static inline uint64_t
fc_digits_pairs(uint64_t digits)
{
	return digits * 10 + (digits >> 8);
}

/* The numbers that the first and last four digits make, in 32 bits each. */
static inline uint64_t
fc_digits_fours(uint64_t digits)
{
	uint64_t pairs = fc_digits_pairs(digits) & UINT64_C(0x00FF00FF00FF00FF);

	return (pairs * (100 << 16 | 1) >> 16) & UINT64_C(0x0000FFFF0000FFFF);
}

static inline uint32_t
fc_digits_value(uint64_t digits)
{
	return fc_digits_fours(digits) * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* Reads exactly len digits, 1 to 8 of them. */
static inline bool
fc_parse_short(const char *src, size_t len, uint32_t *value)
{
	uint64_t digits = fc_load_digits(src) << (64 - 8 * len);

	*value = fc_digits_value(digits);
	return fc_non_digits(digits) == 0;
}

/* Reads exactly len digits.  Fails unless that is 1 to 19, which always fit. */
static inline bool
fc_parse_unsigned(const char *src, size_t len, uint64_t *value)
{
	size_t done = (len - 1) % 8 + 1;
	uint32_t part;

	if (len - 1 >= 19 || !fc_parse_short(src, done, &part))
		return false;
	for (*value = part; done < len; done += 8)
	{
		if (!fc_parse_short(src + done, 8, &part))
			return false;
		*value = *value * fc_powers_of_ten[8] + part;
	}
	return true;
}

/* How many digits src starts with. */
static inline size_t
fc_digit_span(const char *src, size_t len)
{
	size_t done = 0;
	size_t n;

	do
	{
		n = fc_digits_count(fc_load_digits(src + done), len - done);
		done += n;
	} while (n == 8);
	return done;
}

#endif /* FC_DIGITS_H */
