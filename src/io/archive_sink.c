/*
 * archive_sink.c
 *		The sink for compressed chunks, around any other.
 *
 * Every chunk is a complete member, so an export that stopped after one would
 * read as a whole archive with rows missing.  To rule that out, even if the
 * backend is killed, the output never ends between members before finish: the
 * start of the first is written ahead, and the end of each is held back.
 */
#include "postgres.h"

#include "io/sink_internal.h"

/* All members of one kind start with the same three bytes. */
#define MAGIC_LEN 3

/*
 * Enough to reach past gzip's trailer, which DuckDB does not miss.  Even an
 * empty member is longer than this and the magic together.
 */
#define HELD_LEN 9

/* How much of the next member goes out in one write with the held bytes. */
#define JOINT_LEN 32

typedef struct ArchiveSink
{
	FcSink sink;
	FcSink *inner;
	FcCompression compression;
	FcCompressor *compressor; /* for the envelope */
	const FcEnvelope *envelope;
	bool holding; /* false before the first member */
	char held[HELD_LEN + JOINT_LEN];
} ArchiveSink;

static void
pass_on(ArchiveSink *self, const char *data, size_t len, int nrows)
{
	FcChunk chunk = {.data = data, .len = len, .nrows = nrows};

	if (len > 0)
		self->inner->write(self->inner, &chunk);
	self->sink.bytes = self->inner->bytes;
}

static void
archive_write(FcSink *sink, const FcChunk *chunk)
{
	ArchiveSink *self = (ArchiveSink *) sink;
	size_t end = chunk->len - HELD_LEN;

	Assert(chunk->len > MAGIC_LEN + HELD_LEN);
	if (self->holding)
	{
		size_t joint = Min(end, JOINT_LEN);

		memcpy(self->held + HELD_LEN, chunk->data, joint);
		pass_on(self, self->held, HELD_LEN + joint, chunk->nrows);
		pass_on(self, chunk->data + joint, end - joint, 0);
	}
	else
		pass_on(self, chunk->data + MAGIC_LEN, end - MAGIC_LEN, chunk->nrows);

	memcpy(self->held, chunk->data + end, HELD_LEN);
	self->holding = true;
}

static void
compress_bytes(FcCompressor *compressor, const char *data, size_t len,
			   FcChunkConsumer consumer, void *arg)
{
	FcChunk chunk = {.data = len > 0 ? data : "", .len = len};

	fc_compress(compressor, &chunk, consumer, arg);
}

static void
write_member(void *self, const FcChunk *member)
{
	archive_write(self, member);
}

static void
write_magic(void *self, const FcChunk *member)
{
	pass_on(self, member->data, MAGIC_LEN, 0);
}

static void
archive_announce(FcSink *sink)
{
	static const FcEnvelope nothing = {0};
	ArchiveSink *self = (ArchiveSink *) sink;

	fc_sink_announce(self->inner);
	self->inner->begin(self->inner, &nothing);
	compress_bytes(self->compressor, NULL, 0, write_magic, self);
}

static void
archive_begin(FcSink *sink, const FcEnvelope *envelope)
{
	ArchiveSink *self = (ArchiveSink *) sink;

	self->envelope = envelope;
	if (envelope->header_len > 0)
		compress_bytes(self->compressor, envelope->header, envelope->header_len,
					   write_member, self);
}

static List *
archive_finish(FcSink *sink)
{
	ArchiveSink *self = (ArchiveSink *) sink;
	const FcEnvelope *envelope = self->envelope;

	if (envelope->trailer_len > 0 || !self->holding)
		compress_bytes(self->compressor, envelope->trailer,
					   envelope->trailer_len, write_member, self);
	pass_on(self, self->held, HELD_LEN, 0);
	return self->inner->finish(self->inner);
}

static void
archive_abort(FcSink *sink)
{
	ArchiveSink *self = (ArchiveSink *) sink;
	FcSink *inner = self->inner;

	/* DuckDB accepts a zstd frame that is cut short, but not a wrong one. */
	if (self->compression == FC_COMPRESSION_ZSTD && sink->bytes > 0 &&
		inner->try_write != NULL)
	{
		memset(self->held, 0xFF, sizeof(self->held));
		inner->try_write(inner, self->held, sizeof(self->held));
	}
	if (inner->abort != NULL)
		inner->abort(inner);
}

FcSink *
fc_archive_sink_open(FcSink *inner, const FcOptions *options)
{
	ArchiveSink *self;

	if (options->compression == FC_COMPRESSION_NONE)
		return inner;

	self = palloc(sizeof(ArchiveSink));
	*self = (ArchiveSink){
		.sink = {.begin = archive_begin,
				 .write = archive_write,
				 .finish = archive_finish,
				 .abort = archive_abort},
		.inner = inner,
		.compression = options->compression,
		.compressor = fc_compressor_create(options, 0),
	};

	/* An empty file would pass for an archive of no rows, so start at once. */
	if (inner->announce == NULL)
		archive_announce(&self->sink);
	else
		self->sink.announce = archive_announce;
	return &self->sink;
}

static void
count_member(void *total, const FcChunk *member)
{
	*(size_t *) total += member->len;
}

size_t
fc_archive_envelope_size(const FcEnvelope *envelope, const FcOptions *options)
{
	FcCompressor *compressor = fc_compressor_create(options, 0);
	size_t size = 0;

	if (compressor == NULL)
		return envelope->header_len + envelope->trailer_len;
	if (envelope->header_len > 0)
		compress_bytes(compressor, envelope->header, envelope->header_len,
					   count_member, &size);
	if (envelope->trailer_len > 0)
		compress_bytes(compressor, envelope->trailer, envelope->trailer_len,
					   count_member, &size);
	return size;
}
