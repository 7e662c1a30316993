/* conda-forge's PostgreSQL 18 asks for this header, which glibc has dropped. */
#include <locale.h>
