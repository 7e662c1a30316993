/*
 * fuzz.h
 *		The fuzzers' targets.  Each aborts on a difference.
 */
#ifndef FC_TEST_FUZZ_H
#define FC_TEST_FUZZ_H

extern int fuzz_kernels(const uint8 *data, size_t size);

/* The "prepare" functions read the tables of setup.sql, through SPI. */
extern void prepare_readers(void);
extern int fuzz_readers(const uint8 *data, size_t size);

extern void prepare_import(void);
extern int fuzz_import(const uint8 *data, size_t size);

/* Returns one value of the last SPI result, as text. */
extern char *fuzz_spi_value(uint64 row, int column);

extern void fuzz_set(const char *name, const char *value);

extern void fuzz_fail(const char *format, ...) pg_attribute_printf(1, 2)
	__attribute__((noreturn));

#endif /* FC_TEST_FUZZ_H */
