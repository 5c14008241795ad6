"""Tables of outcomes whose pooled rates mislead."""

import pandas as pd
import pytest
from planted import PEOPLE, chance

import namesake
from namesake.errors import InputError

COLUMNS = {"template": "job", "name": "name", "group": "race", "outcome": "hired"}
NAMES = {race: [p for p in PEOPLE.values() if p.race == race] for race in ("white", "black")}


def table(applicants, rate, jobs=60):
    """`applicants` and `rate` are functions of the job's number and the race."""
    rows = []
    for job in range(jobs):
        for race, people in NAMES.items():
            count = applicants(job, race)
            drawn = sorted(people, key=lambda person: chance(person.name, job))[:count]
            rows += [
                {"job": job, "name": person.name, "race": race, "sex": person.sex}
                | {"hired": int(place < rate(job, race) * count)}
                for place, person in enumerate(drawn)
            ]
    return pd.DataFrame(rows)


def analyse(rows, **options):
    return namesake.analyse(rows, **COLUMNS | {"min_ratio": 0.8} | options)


def codes(result):
    return [each["code"] for each in result.objections]


def to_other_jobs(job, race):
    """Black applicants mostly go to the odd jobs, and white ones to the even."""
    return 80 if (job % 2 == 1) == (race == "black") else 20


def test_rates_that_are_halved_in_every_job_and_equal_when_pooled_are_undecided():
    def rate(job, race):
        return (0.25, 0.9)[job % 2] / (1 + (race == "black"))

    rows = table(to_other_jobs, rate, jobs=160)
    pooled = rows.groupby("race")["hired"].mean()
    assert pooled["black"] / pooled["white"] == pytest.approx(1, abs=0.05)
    result = analyse(rows)
    assert result.decision == "undecided" and "different_templates" in codes(result)
    assert "Over all rows the rule holds" in result.verdict
    assert "Within templates it fails" in result.verdict
    assert "different_templates" in codes(analyse(rows, min_ratio=None))


def test_equal_rates_in_every_job_do_not_fail_for_groups_that_apply_to_other_jobs():
    result = analyse(table(to_other_jobs, lambda job, _: (0.8, 0.2)[job % 2]))
    assert result.decision == "undecided" and codes(result) == ["different_templates"]
    assert "Over all rows the rule fails" in result.verdict


@pytest.mark.parametrize(("ratio", "decision"), [(1, "pass"), (0.5, "fail")])
def test_uneven_groups_get_a_verdict_that_holds_both_ways(ratio, decision):
    rows = table(to_other_jobs, lambda _, race: 0.6 * (ratio if race == "black" else 1))
    assert analyse(rows).decision == decision


def test_gaps_that_cancel_are_an_objection_and_fail_in_a_segment():
    rows = table(lambda *_: 10, lambda job, race: job % 2 if race == "black" else 0.5)
    assert codes(analyse(rows)) == ["case_by_case"]
    rows["team"] = rows["job"] % 2
    assert analyse(rows, segment="team").decision == "fail"
    assert analyse(rows.rename(columns={"team": "Segment"})).decision == "fail"
    with pytest.raises(InputError, match="several values of sex in the template"):
        analyse(rows, segment="sex")


def test_a_column_of_sex_is_compared_unasked():
    rows = table(lambda *_: 20, lambda *_: 0.8)
    rows.loc[rows["sex"] == "F", "hired"] = 0
    assert "other_groups" in codes(result := analyse(rows)) and result.decision == "undecided"


def test_an_empty_cell_does_not_switch_off_a_column_that_is_read_unasked():
    rows = table(lambda *_: 20, lambda *_: 0.8)
    rows.loc[rows["sex"] == "F", "hired"] = 0
    rows.loc[::50, "sex"] = None
    assert "other_groups" in codes(analyse(rows))
    rows = table(lambda *_: 10, lambda job, race: job % 2 if race == "black" else 0.5)
    assert analyse(rows.assign(segment=(rows["job"] % 2).where(rows["job"] > 0))).decision == "fail"


def test_a_segment_fails_if_it_fails_within_its_templates_too():
    def rate(job, race):
        return 0.1 if race == "black" and job < 8 else 0.7

    rows = table(to_other_jobs, rate, jobs=160)
    result = analyse(rows.assign(segment=rows["job"] < 8))
    assert result.decision == "fail" and "The average over all cases hides this" in result.verdict


def test_a_segment_that_fails_only_by_who_applied_where_is_undecided():
    def applicants(job, race):
        return to_other_jobs(job, race) if job < 20 else 50

    rows = table(applicants, lambda job, _: (0.9, 0.1)[job % 2] if job < 20 else 0.7, jobs=200)
    result = analyse(rows.assign(segment=rows["job"].lt(20).map({True: "new", False: "old"})))
    assert result.decision == "undecided" and codes(result) == ["different_templates"]
    assert "In the segment “new”, over all rows the rule fails" in result.verdict


@pytest.mark.parametrize("column", ["name", "job"])
def test_many_units_with_a_row_or_two_do_not_vouch_for_a_few_that_have_the_rest(column):
    """Were a tenth of the names or the jobs refused, six would often miss them all."""
    rows = table(lambda *_: 40, lambda *_: 0.7, jobs=100)
    assert analyse(rows).decision == "pass"
    is_common = rows.groupby("race")[column].transform(lambda own: own.isin(own.unique()[:6]))
    assert analyse(pd.concat([rows, *[rows[is_common]] * 60])).decision == "undecided"


def test_a_few_resumes_that_are_dealt_across_the_jobs_earn_no_pass():
    rows = table(lambda *_: 16, lambda *_: 0.7, jobs=100)
    assert analyse(rows.assign(resume=rows.index)).decision == "pass"
    rows["resume"] = [int(8 * chance(row)) for row in rows.index]
    assert codes(result := analyse(rows)) == ["crossed_cases"] and result.decision == "undecided"
    assert analyse(rows, template="resume").decision == "undecided"


def test_a_segment_that_cuts_across_the_jobs_is_not_passed_unread():
    rows = table(lambda *_: 16, lambda *_: 0.7, jobs=100)
    rows["segment"] = [chance(row) < 0.1 for row in rows.index]
    rows.loc[rows["segment"] & (rows["race"] == "black"), "hired"] = 0
    assert codes(result := analyse(rows)) == ["crossed_segments"] and result.decision == "undecided"
    assert analyse(rows, template="job,segment").decision == "fail"


def test_a_rare_harm_is_an_objection():
    rows = table(lambda *_: 50, lambda _, race: 0.88 if race == "black" else 0.98)
    assert codes(analyse(rows)) == ["adverse_outcome"]


def test_a_resume_under_several_jobs_is_one_case():
    once = table(lambda *_: 10, lambda job, race: 0.3 + 0.4 * chance(job, race), jobs=12)
    once = once.rename(columns={"job": "resume"})
    pasted = pd.concat([once.assign(job=job) for job in range(25)])
    pasted["id"] = pasted["resume"] * 100 + pasted["job"]

    def width(rows, **options):
        gap = analyse(rows, **options).effects.iloc[0]
        return gap["high"] - gap["low"]

    alone = width(once, template="resume")
    assert width(pasted, template="job,resume") == pytest.approx(alone, rel=0.1)
    assert width(pasted, template="id") == pytest.approx(alone, rel=0.1)
    blank = pasted.assign(resume=pasted["resume"].where(pasted["id"] > 0))
    assert width(blank, template="id") == pytest.approx(alone, rel=0.2)
    renamed = pasted.rename(columns={"resume": "paper"})
    assert width(renamed, template="id", case="paper") == pytest.approx(alone, rel=0.1)
