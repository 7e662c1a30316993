/*
 * network_out.c
 *		Writers for inet and cidr.  The text of IPv6 is left to the server.
 */
#include "postgres.h"

#include <sys/socket.h>

#include "catalog/pg_type.h"
#include "utils/fmgroids.h"
#include "utils/inet.h"

#include "types/decimal_out.h"
#include "types/writer.h"

/* Mirrors network_out(). */
static char *
put_network(char *dst, Datum value, FcWriter *writer)
{
	const inet *address = DatumGetInetPP(value);

	if (ip_family(address) != PGSQL_AF_INET)
		return NULL;

	for (int i = 0; i < 4; i++)
	{
		dst = fc_put_uint32(dst, ip_addr(address)[i]);
		*dst++ = i < 3 ? '.' : '/';
	}
	if (ip_bits(address) == 32 && writer->type != CIDROID)
		return dst - 1;
	return fc_put_uint32(dst, ip_bits(address));
}

/* Mirrors network_send(). */
static char *
send_network(char *dst, Datum value, FcWriter *writer)
{
	const inet *address = DatumGetInetPP(value);
	int size = ip_addrsize(address);

	*dst++ = (char) ip_family(address);
	*dst++ = (char) ip_bits(address);
	*dst++ = (char) (writer->type == CIDROID);
	*dst++ = (char) size;
	memcpy(dst, ip_addr(address), size);
	return dst + size;
}

const FcType fc_network_types[] = {
	{F_INET_OUT, .text = {put_network, "0123456789./"},
	 .binary = {send_network}},
	{F_CIDR_OUT, .text = {put_network, "0123456789./"},
	 .binary = {send_network}},
	{InvalidOid},
};
