"""The parser, the merge and the table of stock profiles, against TuneD's own code."""

import re
from random import Random

from gitsync.tuned.host import UNKNOWN_HOST
from gitsync.tuned.ini import parse_profile
from gitsync.tuned.meaning import profile_order, profile_view
from gitsync.tuned.merge import resolve
from gitsync.tuned.sections import custom_layer
from gitsync.tuned.stock import PLUGINS, STOCK
from tests.support import oracle
from tests.unit.tuned.generated import Chains, as_parsed, scrambled


def arguments(answer):
    return tuple(re.findall(r'(?:"[^"]*"?|[^\s"])+', answer["cmdline"]))


def test_the_parser_agrees_on_stock_and_scrambled_profiles():
    random = Random(1)
    texts = [*oracle.stock_texts().values(), *(scrambled(random) for _ in range(1000))]
    answers = oracle.parse(texts)
    for text, answer in zip(texts, answers, strict=True):
        assert as_parsed(text) == answer, text
    assert 200 < answers.count(None) < 800


def test_the_table_knows_every_stock_profile_and_plugin():
    texts = oracle.stock_texts()
    assert {"realtime", "openshift-node"} <= set(texts) <= set(STOCK)
    assert {"sysctl"} <= oracle.plugin_names() <= PLUGINS
    for name, text in texts.items():
        real, facts = custom_layer(name, text, UNKNOWN_HOST), STOCK[name]
        keys = [(u.name, key) for u in real.units if u.type == "bootloader" for key in u.options]
        assert facts.cmdline_keys == tuple(pair for pair in keys if pair[1].startswith("cmdline")), name
        for unit in (unit for unit in real.units if unit.type == "bootloader"):
            assert {"type": "bootloader", **facts.controls.get(unit.name, {})} == {
                "type": "bootloader",
                **unit.controls,
            }, name
        variables = {key for unit in real.units if unit.type == "variables" for key in unit.options}
        assert {key for key in variables if not re.search("assert|power_state", key)} <= set(
            facts.variables
        ), name
        # Releases differ in how directly they include a profile.
        assert {each for each, _ in resolve(name, texts).chain} <= {
            each for each, _ in resolve(name, {}).chain
        }
        if name != "openshift":
            assert facts.includes == tuple(map(str, real.includes)), name


def test_settings_and_arguments_agree_on_generated_chains():
    chains = Chains(Random(2), exact=True, version=oracle.version())
    cases = [("p0 p1" if index % 4 == 0 else "p0", chains.profiles()) for index in range(120)]
    compared = 0
    for (name, profiles), (answer, _) in zip(cases, oracle.load(cases), strict=True):
        resolved = resolve(name, profiles)
        for section in ("bootloader", "more", "vm"):
            own = [[key, setting.value] for key, setting in resolved.settings.get(section, {}).items()]
            real = [pair for pair in answer["settings"].get(section, []) if re.match("cmdline|k$", pair[0])]
            if section != "vm" or "openshift-node" not in dict(resolved.chain):
                assert own == real, profiles
        if not resolved.doubts:
            assert resolved.cmdline == arguments(answer), profiles
            compared += bool(resolved.cmdline)
    assert compared > 20


def test_an_equal_basis_or_view_never_hides_a_change():
    chains = Chains(Random(3), exact=False, version=oracle.version())
    families = [
        [base, *(chains.edited(base) for _ in range(5))] for base in (chains.profiles() for _ in range(20))
    ]
    answers = iter(oracle.load([("p0", profiles) for family in families for profiles in family]))
    equal = changed = cosmetic = 0
    for base, *edits in families:
        before, basis = next(answers), resolve("p0", base).basis
        for edit, after in zip(edits, answers, strict=False):
            same_basis = resolve("p0", edit).basis == basis
            same_meaning = meaning(edit) == meaning(base)
            assert same_basis or not same_meaning, (base, edit)
            for old, new in zip(before, after, strict=True):
                if same_meaning:
                    assert behaviour(old) == behaviour(new), (base, edit)
                    cosmetic += 1
                if old and new:
                    assert arguments(old) == arguments(new) or not same_basis, (base, edit)
                    changed += arguments(old) != arguments(new)
                    equal += same_basis and bool(old["cmdline"])
    assert min(equal, changed, cosmetic) > 3


def meaning(profiles):
    return [(profile_view(text), profile_order(text)) for text in profiles.values()]


def behaviour(answer):
    if answer is None:
        return None
    spaceless = {
        name: {key: str(value).replace(" ", "") for key, value in options}
        for name, options in answer["settings"].items()
    }
    return list(spaceless.items()), arguments(answer)


def test_an_equal_view_of_scrambled_text_is_equal_to_the_loader():
    random = Random(4)
    texts = [text for text in (f"[a]\nk=v{scrambled(random)}" for _ in range(500)) if profile_view(text)]
    seen = {}
    for text, answer in zip(texts, oracle.parse(texts), strict=True):
        if set(parse_profile(text).sections) == {"a"}:
            assert seen.setdefault(repr((profile_view(text), profile_order(text))), answer) == answer, text
    assert len(seen) > 50


def test_odd_includes_are_missing_exactly_when_tuned_fails():
    odd = ["", "balanced,", "\n balanced", "balanced desktop", "-", "x/balanced", "p", "balanced ;\n desktop"]
    cases = [("p", {"p": f"[main]\ninclude={include}"}) for include in odd]
    cases += [(name, {}) for name in ("", "a/b", "a/b balanced", "-absent balanced", "absent")]
    for case, (answer, _) in zip(cases, oracle.load(cases), strict=True):
        assert bool(resolve(*case).missing) == (answer is None), case
