import io
import json
import zipfile
from dataclasses import replace
from datetime import timedelta

import pytest

from foundyou_cli.errors import FoundYouError
from foundyou_cli.library import exchange, trash
from foundyou_cli.library.exchange import export_things, import_things
from foundyou_cli.library.renaming import merge, rename
from foundyou_cli.library.store import Store
from foundyou_cli.library.things import Answer, Example, Role, ThingSummary
from foundyou_cli.photos.geometry import Box
from tests.library.cheap import photo_bytes

BOX = Box(1, 2, 30.5, 40)
REFERENCE, VIEW = Example(photo_bytes(0), BOX, photo_bytes(1, kind="PNG"), "r"), Example(photo_bytes(2), BOX)


@pytest.fixture
def things(store):
    store.things.add("Rex", [REFERENCE])
    store.things.answer("Rex", Answer("yes", True, BOX, at=1.5), VIEW)
    store.things.answer("Rex", Answer("no", False))
    return store.things


@pytest.fixture
def other(tmp_path):
    with Store(tmp_path / "other") as store:
        yield store


@pytest.mark.parametrize(
    ("name", "same"),
    [
        ("Straße", "STRASSE"),
        ("Zoë", " zoe\u0308 "),
        ("'; DROP TABLE things; --", None),
        ("../<b>犬\n%", None),
    ],
)
def test_any_text_is_a_name(store, name, same):
    store.things.add(name, [REFERENCE])
    store.things.add(same or name, [REFERENCE, VIEW])
    assert store.things.summaries() == [ThingSummary(name, 2, 0, 0)]


@pytest.mark.parametrize("name", ["", " \t", "\udce9", "x" * 1001])
def test_what_is_no_name_is_refused(store, name):
    with pytest.raises(FoundYouError, match="name"):
        store.things.add(name, [REFERENCE])


def test_an_answer_can_be_changed_and_undone(things):
    assert things.get("rex").examples == (REFERENCE, replace(VIEW, photo_key="yes", role=Role.CONFIRMED))
    things.answer("rex", Answer("yes", False), VIEW)
    assert [example.role for example in things.get("rex").examples] == [Role.REFERENCE, Role.REJECTED]
    assert things.summaries() == [ThingSummary("Rex", 1, 0, 2)]
    things.answer("rex", Answer("r", True))
    assert [things.undo("rex", key) for key in ("yes", "yes", "r")] == [True, False, True]
    assert (things.get("rex").examples, things.get("rex").answers) == ((REFERENCE,), (Answer("no", False),))


def test_rename_and_delete(store, things):
    things.add("Cat", [VIEW])
    with pytest.raises(FoundYouError, match="already"):
        rename(store.database, "Rex", "cat")
    rename(store.database, "rex", "REX")
    things.delete("cat")
    assert things.summaries() == [ThingSummary("REX", 1, 1, 1)]
    things.delete("rex")
    with pytest.raises(FoundYouError, match="no thing is called 'rex'"):
        things.get("rex")
    things.add("Rex", [VIEW])
    assert things.summaries() == [ThingSummary("Rex", 1, 0, 0)]


def test_a_mistyped_name_gets_the_nearest(things):
    things.add("Red bag", [VIEW])
    for typed, advice in {"rexx": "mean 'Rex'", "bag": "mean 'Red bag'", "piano": "lists them"}.items():
        with pytest.raises(FoundYouError, match=advice):
            things.get(typed)


def test_any_reference_but_the_last_can_go(things):
    things.add("Rex", [VIEW])
    things.remove_reference("rex", REFERENCE.digest)
    for digest, message in {REFERENCE.digest: "no such", VIEW.digest: "only reference"}.items():
        with pytest.raises(FoundYouError, match=message):
            things.remove_reference("rex", digest)
    assert things.summaries() == [ThingSummary("Rex", 1, 1, 1)]


def test_a_merge_keeps_all_and_a_yes_beats_a_no(store, things):
    things.add("Puppy", [VIEW])
    for key, is_it in {"yes": False, "no": True, "r": False, "own": False}.items():
        things.answer("Puppy", Answer(key, is_it), VIEW)
    puppy = things.get("Puppy")
    assert merge(store.database, "puppy", "rex") == 3 and things.summaries() == [ThingSummary("Rex", 2, 2, 1)]
    assert [(each.photo_key, each.role) for each in things.get("Rex").examples[-2:]] == [
        ("no", Role.CONFIRMED), ("own", Role.REJECTED),
    ]  # fmt: skip
    store.trash.restore("Puppy")
    assert things.get("Puppy") == puppy
    with pytest.raises(FoundYouError, match="one thing already"):
        merge(store.database, "Rex", "REX")


def test_a_deleted_thing_can_be_restored_but_not_for_ever(store, things, monkeypatch):
    rex, gone = things.get("Rex"), store.trash.put("rex")
    assert (gone.name, gone.references, gone.confirmed, gone.rejected) == ("Rex", 1, 1, 1)
    assert things.all() == things.summaries() == [] and store.trash.all() == [gone]
    with pytest.raises(FoundYouError, match="things restore"):
        things.get("Rex")
    things.add("Rex", [VIEW])
    with pytest.raises(FoundYouError, match="rename that one"):
        store.trash.restore("Rex")
    rename(store.database, "Rex", "Max")
    store.trash.restore("Rex")
    assert things.get("Rex") == rex

    store.trash.put("Rex")
    assert store.trash.erase("Max").expires is None and [each.name for each in store.trash.all()] == ["Rex"]
    store.close()
    monkeypatch.setattr(trash, "KEPT_FOR", timedelta(seconds=-1))
    Store(store.folder).close()
    assert REFERENCE.image[-200:] not in store.database.path.read_bytes() and store.trash.all() == []


def test_an_export_carries_everything_and_imports_once(store, things, other):
    for _ in range(2):
        assert import_things(other, export_things(store)) == ["Rex"]
        assert other.things.all() == things.all()
    assert export_things(other) == export_things(store)


def test_an_import_merges_and_overrules_no_answer(store, things, other):
    other.things.add("REX", [VIEW])
    other.things.answer("rex", Answer("yes", False))
    import_things(other, export_things(store))
    thing = other.things.get("rex")
    assert (thing.examples, thing.answers) == ((VIEW, REFERENCE), (Answer("yes", False), Answer("no", False)))


def edited(data, edit):
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(buffer := io.BytesIO(), "w") as target:
        manifest = json.loads(source.read("things.json"))
        edit(manifest)
        for name in source.namelist():
            target.writestr(name, json.dumps(manifest) if name == "things.json" else source.read(name))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda manifest: manifest.update(version=2, things="another form"), "newer"),
        (lambda manifest: manifest["things"][1].update(name=" "), "a name"),
        (lambda manifest: manifest["things"][1].update(examples=[]), "intact"),
        (lambda manifest: manifest["things"][1].update(answers=[]), "intact"),
        (lambda manifest: manifest["things"][1]["examples"][0].update(image="elsewhere"), "intact"),
        (lambda manifest: manifest["things"][1]["examples"][0].update(box=[0, 0, float("inf"), 1]), "intact"),
        (lambda manifest: manifest["things"][1]["answers"][0].update(is_it="no"), "intact"),
    ],
)
def test_a_bad_export_imports_nothing(store, things, other, edit, message):
    things.add("A sound one", [VIEW])
    with pytest.raises(FoundYouError, match=message):
        import_things(other, edited(export_things(store), edit))
    assert other.things.all() == []


def test_an_export_of_the_first_format_imports(store, things, other):
    def without_moments(manifest):
        for answer in manifest["things"][0]["answers"]:
            del answer["at"]

    import_things(other, edited(export_things(store), without_moments))
    assert other.things.answers("Rex") == (Answer("yes", True, BOX), Answer("no", False))


@pytest.mark.parametrize(
    "damage",
    [
        {"image": VIEW.image[:-150]},
        {"image": b"no picture"},
        {"mask": REFERENCE.mask[:100]},
        {"box": Box(900, 900, 950, 950)},
    ],
    ids=["cut", "none", "mask", "box"],
)
def test_an_export_with_a_damaged_picture_imports_nothing(store, things, other, damage):
    things.add("Rex", [replace(VIEW, **damage)])
    with pytest.raises(FoundYouError, match="picture of 'Rex'"):
        import_things(other, export_things(store))
    assert other.things.all() == []


def test_a_damaged_or_oversized_export_is_refused(store, things, other, monkeypatch):
    data = export_things(store)
    for damaged in (b"", data[:-30], data.replace(b"JFIF", b"JFIX")):
        with pytest.raises(FoundYouError, match="intact"):
            import_things(other, damaged)
    monkeypatch.setattr(exchange, "MAX_BYTES", 100)
    with pytest.raises(FoundYouError, match="more than"):
        import_things(other, data)
