"""Python refuses the settings that the command line refuses."""

import pytest

from core import ImageSettings, InputError, SoundSettings


@pytest.mark.parametrize("settings", [SoundSettings, ImageSettings])
@pytest.mark.parametrize("option", [{"max_new_tokens": -5}, {"max_new_tokens": 2.5}, {"seed": -1}, {"seed": "4"}])
def test_a_number_out_of_bounds_is_refused(settings, option):
    with pytest.raises(InputError, match=f"{next(iter(option))} must be a whole number from"):
        settings(**option)
