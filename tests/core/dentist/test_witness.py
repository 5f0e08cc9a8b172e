"""What the detector is asked for, and what the pixels say."""

import pytest
from PIL import Image

from core.dentist import colours
from core.dentist.witness import label_for


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("woman", "person"),
        ("pug", "dog"),
        ("city bus", "bus"),
        ("bus stop", None),
        ("flower bed", None),
        ("sofa", None),
    ],
)
def test_a_name_goes_with_the_class_that_it_is_a_kind_of(name, label):
    assert label_for(name, ["person", "dog", "bus", "bed"]) == label
    assert label_for(name, None) == name


def test_pixels_are_counted_inside_the_box():
    image = Image.new("RGB", (100, 100), "white")
    image.paste("red", (0, 0, 50, 100))
    left = [{"label": "cup", "score": 1, "edges": [0, 0, 0.4, 1]}]
    assert (colours.share_of("red", image, left), colours.share_of("white", image, left)) == (1, 0)
    assert colours.share_of("red", image, []) == pytest.approx(0.5, abs=0.03)
