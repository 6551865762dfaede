import random

import pytest

from tests.keeping.household import Household


@pytest.mark.parametrize("seed", range(4))
def test_after_anything_a_sync_gives_what_a_fresh_start_would(tmp_path, seed):
    household = Household(tmp_path / "home", random.Random(seed))
    with household.library as library:
        for _ in range(4):
            household.live(steps=10)
            assert not [each for each in library.sync().changes if isinstance(each, Exception)]
            household.check_nothing_is_lost()
            household.check_against_a_fresh_start(tmp_path / "afresh")
