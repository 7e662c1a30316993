"""A quick slice of "make soak"."""

from support.environment import ROOT, SEED


def test_soak(wire, files):
    wire.run((ROOT / "test/soak/soak.sql").read_text())
    (row,) = wire.run(f"CALL soak({SEED}, 1000000, '{files}')").rows
    compared, generated, _ = map(int, row)
    assert compared >= 1000000

    # Of the twelve comparisons of a value, few may be lost to shared errors.
    assert compared > 10 * generated
