"""Records of earlier releases gain today's fields as they are opened."""

import json

import pytest

from core.claims import findings
from core.english.edits import edited
from core.records.migrations import migrated_image, migrated_sound
from tests.support.needs import RELEASED


def released(name):
    return json.loads((RELEASED / name).read_text("utf-8"))


def test_a_treatment_of_the_first_release_gains_its_edits_claims_and_outcome():
    old = released("dentist.json")
    new = migrated_image(old)
    false = [one["claim"]["span"] for one in findings(new["sentences"]) if one["verdict"] == "hallucinated"]
    assert "laptop" in [old["original"][start:end] for start, end in false]
    assert (new["outcome"], new["verdict"]) == ("corrected", "hallucinated")
    assert edited(old["original"], new["edits"]) == old["final"]
    assert old == released("dentist.json")


@pytest.mark.parametrize("name", ["dentist.json", "choice.json", "reasoning.json"])
def test_a_treatment_of_the_second_release_gains_its_claims_and_keeps_its_outcome(name):
    old = released(f"0.2.0/{name}")
    new = migrated_image(old)
    assert (new["final"], new["outcome"], new["edits"]) == (old["final"], old["outcome"], old["edits"])
    assert (len(findings(new["sentences"])) == 1) == (name != "dentist.json")


def test_an_old_choice_among_options_is_one_claim():
    old = released("dentist.json") | {"question": "Which?\nA. a dog\nB. a cat", "original": "A", "final": "A"}
    asked = old["rounds"][0]["checks"][0] | {"kind": "option", "verdict": "refuted"}
    checks = [asked | {"about": letter} for letter in "AB"]
    old["rounds"] = [{"checks": checks, "reasoning": None, "revised": "A", "same": True}]
    assert [one["claim"]["wording"] for one in findings(migrated_image(old)["sentences"])] == ["A"]


def test_an_older_record_is_not_said_to_agree_with_steps_that_it_may_never_have_met():
    new = migrated_image(released("reasoning.json"))
    assert (new["outcome"], new["verdict"]) == ("not_checked", "cannot_tell")


@pytest.mark.parametrize("name", ["hear.json", "0.2.0/hear.json"])
def test_a_claim_of_sound_gains_its_place_and_its_subject(name):
    old = released(name)
    for finding in findings(migrated_sound(old)["sentences"]):
        start, end = finding["claim"]["span"]
        assert finding["claim"]["object"].lower() in old["answer"][start:end].lower()
        assert finding["claim"]["object"].lower() in finding["subject"]
    assert old == released(name)


def test_a_stored_outcome_stands_although_less_would_be_cleared_today():
    old = migrated_image(released("dentist.json"))
    del old["sentences"], old["verdict"]
    first = old["rounds"][0] | {"checks": old["rounds"][0]["checks"][:1], "revised": old["original"], "same": True}
    new = migrated_image(old | {"rounds": [first], "final": old["original"], "edits": [], "outcome": "no_fault_found"})
    assert (new["outcome"], new["verdict"]) == ("no_fault_found", "supported")
    assert new["sentences"][-1]["unchecked"]
