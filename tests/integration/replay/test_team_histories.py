"""Generated team histories, a few of each kind. `make bench ARGS=histories` plays a thousand."""

import pytest
from support.histories.play import play, start


@pytest.mark.parametrize(("seed", "flags"), [*((seed, []) for seed in range(4)), (4, ["--quick"]), (5, ["--quick"])])
@pytest.mark.parametrize("is_honest", [True, False], ids=["honest", "dishonest"])
def test_the_verdict_is_the_truth(sandbox, states, seed, flags, is_honest):
    outcome = play(states(sandbox, start), seed, is_honest, flags)
    assert outcome.verdict == ("passed" if is_honest else "refused"), outcome
