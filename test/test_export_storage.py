"""Ways of storing rows that the engine reads without the server's help."""

from support.compare import same


def compressible(rng):
    """Text with matches of every length and distance, overlapping ones too."""
    text = ""
    size = rng.choice([200, 2100, 5000, 40000])
    while len(text) < size:
        if text and rng.random() < 0.6:
            period = text[-rng.choice([1, 2, 3, 7, 15, 16, 17, 300, 4090]):]
            text += (period * 600)[:rng.choice([3, 4, 16, 17, 18, 19, 272, 273, 600])]
        else:
            text += "".join(rng.choices('abcdefgh ,"\\\n', k=rng.randint(1, 20)))
    return text


def test_pglz(wire, db, rng):
    db.execute("""CREATE TABLE t (s text COMPRESSION pglz, a text[] COMPRESSION pglz,
                                  j jsonb COMPRESSION pglz)
                  WITH (toast_tuple_target = 128)""")
    values = [compressible(rng) for _ in range(400)]
    db.execute("""INSERT INTO t SELECT s, ARRAY[s, s], to_jsonb(s)
                  FROM unnest(%s::text[]) s""", [values])
    compressed = "SELECT count(*) FROM t WHERE pg_column_compression(s) = 'pglz'"
    assert db.execute(compressed).fetchone()[0] > 200
    for form in "text", "csv", "binary":
        same(wire, f"COPY t TO STDOUT (FORMAT {form})")


def test_blocks_in_and_out_of_buffer_order(make_cluster):
    """The scan guesses that a block is in the buffer after the last one's."""
    cluster = make_cluster({"shared_buffers": "128MB", "autovacuum": "off"})
    with cluster.wire() as wire:
        for name in "a", "b":
            wire.run(f"""CREATE TABLE {name} AS SELECT i, repeat('{name}', 700) AS s
                         FROM generate_series(1, 6000) i""")
    cluster.restart()
    with cluster.wire() as wire:
        wire.run("SET enable_seqscan = off; SET fastcopy.max_workers = 0")

        # Stretches of a, each followed by the blocks of b with the next numbers
        for first in 0, 300, 100, 450:
            for name, start in ("a", first), ("b", first + 70):
                wire.run(f"""SELECT count(*) FROM {name} WHERE ctid >= '({start},0)'
                             AND ctid < '({start + 70},0)'""")
        wire.run("SET fastcopy.mode = require")
        partly_cached = wire.run("COPY a TO STDOUT").data
        assert partly_cached == same(wire, "COPY a TO STDOUT").data
        assert partly_cached.count(b"\n") == 6000
