"""Finding every CASE of a file, with or without Jinja, and what is said of each."""

import pytest

import treec

DEAD = "case when x > 1 then 1 when x > 2 then 2 end"
# With this beside it, a CASE is one of several.
OTHER = "case when y then 1 end"


@pytest.fixture
def audit(write):
    def audit(sql, **options):
        result = treec.audit(write("a.sql", sql), allow_empty=True, **options)
        assert not result.errors
        return result.files[0]

    return audit


@pytest.fixture
def codes(audit):
    def codes(sql, **options):
        checked = audit(sql, **options)
        assert checked.cases and not checked.skipped
        return [finding.code for finding in checked.findings]

    return codes


def test_every_case_has_its_place_and_alias(audit):
    lines = [
        f"with t as (select id, {DEAD} as a, sum(coalesce({DEAD}, 0)) b",
        f"  from u join v on {DEAD} = 1 join w as c on true",
        f'  where {DEAD} = 1) select cast({DEAD} as int) as "D e", t.end, t.case from t order by {DEAD} desc;',
        f"update t set y = {DEAD}; explain select y is distinct from {DEAD} as f;",
        f"create function g() returns int as $$ select {DEAD} as g $$ language sql; -- {DEAD}",
    ]
    checked = audit("\r\n".join(lines))
    assert [f.name for f in checked.findings] == ["a", "b", None, None, "D e", None, None, "f", "g"]
    assert (checked.cases, checked.skipped) == (9, [])
    assert all(lines[f.line - 1][f.place.column - 1 :].startswith("x > 2") for f in checked.findings)


def test_inner_cases_are_counted_and_checked_once(audit):
    checked = audit(f"select case when {DEAD} = 1 then ({DEAD}) when y > 5 then case when y < 0 then 1 end end")
    assert checked.cases == 4
    assert [f.code for f in checked.findings] == ["dead-rule"] * 3


def test_a_case_that_cannot_be_read_is_listed_and_stops_no_other(audit):
    checked = audit(f"select case when > then 1 end,\n(case when a then 1),\n{DEAD} from no such % syntax")
    assert [each["line"] for each in checked.as_json()["skipped"]] == [1, 2]
    assert (checked.cases, [f.line for f in checked.findings]) == (1, [3])


@pytest.mark.parametrize(
    "other", [r"'D/C\'d'", r"'\'", "`a-b`.c", "[a b]", "1 # it's\n", "1 // it's\n", "'{{1,2},{3,4}}'"]
)
def test_quotes_of_any_engine_hide_no_case(other, codes):
    assert codes(f"select {other},\n{DEAD},\n{other}") == ["dead-rule"]


def test_a_file_whose_quote_never_closes_has_its_cases_listed(audit):
    assert len(audit(f"select {DEAD}, 'a").skipped) == 1


@pytest.mark.parametrize(
    ("branches", "holes"),
    [
        ("when x between 0 and 14 then 1 when x between 15 and 29 then 2", [14.5]),
        ("when x < 0 then 1 when x > 0 then 2", [0]),
        ("when x <= 1 then 1 when x = 2 then 2 when x >= 4 then 3", [3]),
        ("when y = 'a' and x < 1 then 1 when y = 'a' and x > 1 then 2 when y = 'b' then 3", [1]),
        ("when y = 1 then case when x < 1 then 1 when x > 1 then 2 end else 3", [1]),
        ("when y = 'a' and x < 1 then 1 when y = 'b' and x > 1 then 2", []),
        ("when x between 0 and 14 then 1 when x between 15 and 29 then 2 else 3", []),
        ("when x < 5 or x > 10 then 'abnormal'", []),
        ("when x = 1 then 'a' when x = 3 then 'b'", []),
        ("when x = 0 then 'none' when x >= 1 then 'some'", []),
        ("when x > 5 then 1", []),
        ("when x < 0 then 1 when x > 0 then 2 when y > 0 then 3 when y <= 0 then 4", []),
    ],
)
def test_only_a_hole_between_ranges_is_a_gap_by_default(branches, holes, audit):
    findings = audit(f"select case {branches} end, {OTHER}").findings
    assert [(f.code, f.severity, f.example["x"]) for f in findings] == [("gap", "warning", x) for x in holes]


@pytest.mark.parametrize(
    ("test", "says"),
    [
        ("x != 0 or x is not null", "does nothing"),
        ("x is not null and y is not null and x is not null", "tested twice"),
        ("abs(x - 1) = abs(x - 1)", "compared with itself"),
        ("(case when t.x > t.x + 0 or t.y = t.y then 1 end) = 1", "compared with itself"),
        ("x <> 'a' or x <> 'b'", "was AND meant"),
        ("(x = 1 and x = 2) or y = 1", "was OR meant"),
    ],
)
def test_a_condition_that_does_nothing_is_a_likely_slip(test, says, audit):
    (finding,) = audit(f"select case when {test} then 1 else 0 end, {OTHER}").findings
    assert says in finding.message


@pytest.mark.parametrize(
    "branches",
    [
        "when x is not null and x > 1 then 1",
        "when x < 1 then 1 when x >= 1 and x < 2 then 2",
        "when x > 5 then case when x > 1 then 1 else 2 end",
        "when x > 1 then 1 when x is null then 0 else 0",
    ],
)
def test_mere_caution_is_reported_only_on_request_or_of_a_case_alone(branches, codes):
    alone, among_others = f"case {branches} end", f"select case {branches} end, {OTHER}"
    assert codes(among_others) == []
    assert codes(among_others, select="redundant-condition,redundant-rule") == codes(alone) != []


@pytest.mark.parametrize(
    ("branches", "expected"),
    [
        ("when {{ m('a') }} > 1 then 1 when {{ m('a') }} > 2 then 2", ["dead-rule"]),
        ("when {{ m('a') }} > 1 then 1 when {{ m('b') }} > 2 then 2", []),
        ("when {{ m(\n'a') }} > 1 then 1 when {{ m(\n'b') }} > 2 then 2", []),
        ("when {{ a }}_x > 1 then 1 when {{ b }}_x > 2 then 2", []),
        ("when {{ a }}.x > 1 then 1 when {{ b }}.x > 2 then 2", []),
        ("when {{ a }}(x) > 1 then 1 when {{ b }}(x) > 2 then 2", []),
        ("when cast(x as {{ a }}) > 1 then 1 when cast(x as {{ b }}) > 2 then 2", []),
        ("when x::{{ a }} > 1 then 1 when x::{{ b }} > 2 then 2", []),
        ("when x = '{{ a }}' then 1 when x = '{{ b }}' then 2", []),
        ("when x = '{{ a }}' and x = 'b' then 1", []),
        ("when x like '{{ a }}%' then 1 when x like '{{ b }}%' then 2", []),
        ("when x = date '{{ a }}' then 1 when x = date '{{ b }}' then 2", []),
        ("when x > interval '{{ a }}' day then 1 when x > interval '{{ b }}' day then 2", []),
        ("when x > interval {{ a }} day then 1 when x > interval {{ b }} day then 2", []),
        ("when x > interval 1 {{ a }} then 1 when x > interval 1 {{ b }} then 2", []),
        ("when extract({{ a }} from x) > 1 then 1 when extract({{ b }} from x) > 2 then 2", []),
        ("when datediff({{ a }}, x, y) > 1 then 1 when datediff({{ b }}, x, y) > 2 then 2", []),
        ("when x in ({{ a }}) and y in ({{ a }}) and x = 1 and y = 2 then 1", []),
        ("when {{ a }} > 1 then 1 {% set a = 'y' %} when {{ a }} > 2 then 2", []),
        ("{% if a %} when x > 1 then 1 {% else %} when x > 2 then 2 {% endif %}", []),
        ("{% if a %} when x > 1 then 1 {% endif %} when x > 2 then 2", []),
        ("{% if a %} when x > 1 then 1 {% else %} when x > 0 then 1 {% endif %} when x > 2 then 2", ["dead-rule"]),
        ("when x > 1 then 1 {%- if a -%} when y then 3 {% elif b %} when x > 2 then 2 {% endif %}", ["dead-rule"]),
        ("when {% if a %} 1 = 1 {% else %} 1 = 0 {% endif %} and x > 1 then 1", []),
        ("when x > 1 then 1 when {% if a %} x > 2 {% else %} x > 0 {% endif %} then 2", []),
        ("when x < 1 then 1 when x > 1 then 2 {% if a %} else 3 {% endif %}", []),
        ("when x < 1 then 1 when x > 1 then {% if a %} 2 {% else %} 3 {% endif %}", ["gap"]),
        ("when x < 1 then 1 {% for v in a %} when x = {{ v }} then 3 {% endfor %} when x > 1 then 2", []),
        ("{% for v in a %} when x > 1 then {{ v }} {% endfor %} when x > 2 then 2", []),
        ("when x > 1 then 1 {% for v in a %} when x > 2 and y = {{ v }} then 2 {% endfor %}", ["dead-rule"]),
        ("when y then 1 when y and {% for v in a %} {{ v }} {{ 'or' if not loop.last }} {% endfor %} then 2", []),
        ("when x in ({% for v in a %}'{{ v }}'{% if not loop.last %},{% endif %}{% endfor %}) then 1", []),
        ("when x < 1 then 1 {{ more() }} when x > 1 then 2 when x > 2 then 3", ["dead-rule"]),
        ("when x > 1 {{ also() }} then 1 when x > 2 then 2", []),
        ("when x > 1 then 1 {# when x > 2 then 2 #} {% set s %} when x > 3 then 3 {% endset %}", []),
        ("when x > 1 then 1 " + "{% if a %} when y > 0 then 1 {% endif %}" * 12 + " when x > 2 then 2", ["dead-rule"]),
    ],
)
def test_a_finding_holds_whatever_jinja_writes(branches, expected, codes):
    assert codes("{{ config(a='b') }} select case " + branches + " end, " + OTHER + " from {{ ref('t') }}") == expected


@pytest.mark.parametrize(
    "sql",
    [
        "{% if a %} select 1 {% else %} {% if b %} select 2 {% else %} select CASE_ {% endif %} {% endif %}",
        "{% macro m(a) %} CASE_ {% endmacro %}",
        "{% set s %} CASE_ {% endset %}",
        r"{{ m('case when x > 1 then \'a\'\n when x > 2 then \'\' end') }}",
        "{% raw %} CASE_ {% endraw %}",
        "{{ m('day', \"CASE_\") }}",
        "{{ m(\"case when x > 1 then \" ~ n('a', 'b') ~ \" when x > 2 then 2 end\", 'c') }}",
        "select {% for c in a %} CASE_ as {{ c }}, {% endfor %} 1",
        "{{ 1 / 0 }} {{ run_query('drop table t') }} CASE_",
        "{{ never closed\nCASE_",
    ],
)
def test_a_case_is_found_wherever_jinja_puts_it(sql, audit):
    sql = sql.replace("CASE_", DEAD)
    (finding,) = audit(sql).findings
    assert finding.excerpt[finding.place.column - 1 :].startswith("x > 2")


@pytest.mark.parametrize(("made", "expected"), [("floor(d / 365.25)", []), ("count(*)", []), ("d / 365.25", ["gap"])])
def test_a_column_that_the_file_makes_whole_has_no_hole_of_fractions(made, expected, codes):
    case = "case when age <= 17 then 1 when age >= 18 then 2 end"
    assert codes(f"with t as (select a, {made} as age from u) select {case} from t") == expected


def test_a_column_that_is_compared_with_dates_may_hold_times(codes):
    assert codes("case when t > '2024-01-01' and t < '2024-01-02' then 1 else 0 end") == []
    assert codes("case when t > '2024-01-01' then 1 when t > '2024-02-01' then 2 end") == ["dead-rule"]


def test_capitals_that_lower_never_gives(audit):
    dead, idle = audit("case when lower(p) like '%MMP%' then 1 when q or lower(p) = 'A' then 2 end").findings
    assert (dead.code, idle.code) == ("dead-rule", "redundant-condition")
    assert all("lower() gives no capital letters" in finding.message for finding in (dead, idle))


def test_a_comment_silences_one_code_of_one_case(audit):
    lines = [
        "select -- treec: ignore dead-rule",
        f"{DEAD},",
        f"{DEAD},",
        f"{DEAD}, -- treec: ignore gap, dead-rule",
        f"{DEAD}, -- treec: ignore gap",
        DEAD.replace("end", "/* treec: ignore dead-rule */ end,"),
        f"{DEAD} -- treec: ignore dead",
    ]
    checked = audit("\n".join(lines))
    assert [f.line for f in checked.findings] == [3, 5, 7]
    assert "there is no finding `dead`" in checked.notices[0]


def test_the_comment_holds_for_one_list_of_rules_too(write):
    assert treec.check(write("a.sql", f"-- treec: ignore dead-rule\n{DEAD}")).ok


@pytest.mark.parametrize(
    "sql",
    [
        f"{{% macro a() %}}{OTHER}{{% endmacro %}} {{% macro b() %}}{DEAD}{{% endmacro %}}",
        f"select {{% if a %}} {OTHER} {{% endif %}} {{% if not a %}} {DEAD} {{% endif %}} as k from t",
        f"begin case when y then return 1; end case named; select {DEAD}, {OTHER}; end",
    ],
)
def test_a_case_straight_after_an_end_is_found_but_end_case_begins_none(sql, audit):
    checked = audit(sql)
    assert [finding.code for finding in checked.findings] == ["dead-rule"]
    assert checked.cases + len(checked.skipped) == sql.count("case when")


@pytest.mark.parametrize(
    "tests",
    [
        ["last_value(x ignore nulls) over (order by d) is null", "last_value(x) over (order by d) is null"],
        ["first_value(x) over (order by d nulls last) = 1", "first_value(x) over (order by d) = 1"],
        ["s.nextval > 1", "s.nextval > 2"],
        ["(a, b) is null", "(a, b) is not null", "a is null"],
    ],
)
def test_expressions_that_only_look_alike_hide_no_branch(tests, codes):
    branches = " ".join(f"when {test} then {at}" for at, test in enumerate(tests))
    assert codes(f"select case {branches} else 9 end, {OTHER}") == []


def test_the_same_window_twice_hides_a_branch(codes):
    test = "last_value(x ignore nulls) over (order by d nulls last) is null"
    assert codes(f"select case when {test} then 1 when {test} then 2 end, {OTHER}") == ["dead-rule"]


@pytest.mark.parametrize(("base", "unused", "is_same"), [(1, 1, True), (1, 2, True), (2, 1, False)])
def test_a_diff_sees_what_the_jinja_of_a_case_is_set_to(base, unused, is_same, write):
    sql = "{%% set base = %d %%}{%% set unused = %d %%}{%% set limit = base * 2 %%}"
    sql += "select case when x > {{ limit }} then 1 else 0 end as k from t"
    old, new = write("old.sql", sql % (1, 1)), write("new.sql", sql % (base, unused))
    assert treec.diff(f"{old}:k", f"{new}:k").equivalent is is_same
