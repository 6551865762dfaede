"""Someone who adds, rates, copies and moves photos, and names things and changes their mind, by chance."""

import shutil
from dataclasses import dataclass, field, replace
from itertools import count

from foundyou_cli.views.xmp_packet import LISTS, Packet
from tests.keeping.stand_in import SUBJECTS, CheapLibrary, write_picture

USERS_SIDECAR = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><!-- theirs -->
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about=""
 xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/" xmp:Rating="4">
<dc:subject><rdf:Bag><rdf:li>holiday</rdf:li><rdf:li>Rex</rdf:li></rdf:Bag></dc:subject>
</rdf:Description></rdf:RDF></x:xmpmeta>"""
NAMES = "Rex", "Max", "Red bag", "AC/DC", "Zoë"


@dataclass
class Belief:
    """What the user has told the library about a thing."""

    subjects: set
    answers: dict = field(default_factory=dict)  # by picture
    albums: dict = field(default_factory=dict)  # by folder name, whether of copies
    under: str | None = None  # set once it is tagged


def sidecar_of(path):
    return path.with_name(f"{path.name}.xmp")


class Household:
    def __init__(self, home, chance):
        self.home, self.chance, self.photos = home, chance, home / "photos"
        self.files = {}  # for each path, its picture: a seed, the subjects shown, and those in doubt
        self.with_sidecar = set()  # the paths that have one of the user's
        self.things, self.deleted = {}, {}
        self._numbers = count(1)
        for _ in range(8):
            self.add_photo()
        self.library = CheapLibrary(home / "library")
        self.library.index(self.photos)
        for act in (self.name_thing, self.tag, self.make_album) * 2:
            act()

    def live(self, steps):
        acts = [self.add_photo, self.rate, self.copy, self.move, self.move_folder, self.remove_file]
        acts += [self.name_thing, self.rename, self.merge, self.delete, self.restore]
        acts += [self.answer, self.answer, self.answer, self.undo, self.make_album, self.tag, self.untag]
        for _ in range(steps):
            self.chance.choice(acts)()

    def add_photo(self):
        shows, doubtful = ([each for each in range(SUBJECTS) if self.chance.random() < p] for p in (0.4, 0.2))
        self.files[path := self._free_path()] = picture = next(self._numbers), tuple(shows), tuple(doubtful)
        write_picture(path, *picture)
        if self.chance.random() < 0.3:
            sidecar_of(path).write_text(USERS_SIDECAR)
            self.with_sidecar.add(path)

    def rate(self):
        """As a photo manager does: other bytes, the same pixels."""
        data, note = (path := self._any_file()).read_bytes(), b"rated %06d" % next(self._numbers)
        path.write_bytes(data[:2] + b"\xff\xfe\x00\x0e" + note + data[2:])

    def copy(self):
        source, path = self._any_file(), self._free_path()
        self.files[path] = self.files[source]
        if self.chance.random() < 0.5:
            shutil.copy(source, path)
        else:
            write_picture(path, *self.files[path], scale=2)

    def move(self):
        """Some programs leave a sidecar behind, though no user would lose their own so."""
        old, new = self._any_file(), self._free_path()
        old.rename(new)
        if sidecar_of(old).exists() and (old in self.with_sidecar or self.chance.random() < 0.5):
            sidecar_of(old).replace(sidecar_of(new))
        self._moved(old, new)

    def move_folder(self):
        old = self._any_file().parent
        new = old.rename(self.photos / f"folder{next(self._numbers)}")
        for path in [path for path in self.files if path.parent == old]:
            self._moved(path, new / path.name)

    def remove_file(self):
        """Not a picture's last, which an album of copies would be right to keep."""
        path = self._any_file()
        if list(self.files.values()).count(self.files[path]) > 1 and path not in self.with_sidecar:
            self.library.index()  # a copy that the library never saw beside its original may be out of reach
            path.unlink()
            del self.files[path]

    def name_thing(self):
        name, subject = self.chance.choice(NAMES), self.chance.randrange(SUBJECTS)
        self.library.name(name, subject)
        self.things.setdefault(name, Belief(set())).subjects.add(subject)

    def rename(self):
        name, new_name = self._any_thing(), self.chance.choice(NAMES)
        if new_name not in self.things:
            self.library.rename(name, new_name)
            self.things[new_name] = self.things.pop(name)

    def merge(self):
        name, into = self._any_thing(), self._any_thing()
        if name != into:
            self.library.merge(name, into)
            gone, kept = self.things.pop(name), self.things[into]
            kept.subjects |= gone.subjects
            kept.answers |= {
                each: is_it or kept.answers.get(each, False) for each, is_it in gone.answers.items()
            }
            kept.albums |= gone.albums
            kept.under = gone.under if kept.under is None else kept.under
            self.deleted[name] = replace(gone, albums={}, under=None)

    def delete(self):
        if len(self.things) > 1:
            self.library.delete(name := self._any_thing())
            self.deleted[name] = self.things.pop(name)

    def restore(self):
        if names := sorted(self.deleted.keys() - self.things.keys()):
            self.library.restore(name := self.chance.choice(names))
            self.things[name] = self.deleted.pop(name)

    def answer(self):
        name, path, is_it = self._any_thing(), self._any_file(), self.chance.random() < 0.4
        self.library.index()  # people answer about what they have been shown
        (self.library.confirm if is_it else self.library.reject)(name, path)
        self.things[name].answers[self.files[path]] = is_it

    def undo(self):
        name, path = self._any_thing(), self._any_file()
        self.library.index()
        self.library.undo(name, path)
        self.things[name].answers.pop(self.files[path], None)

    def make_album(self):
        name, folder, copy = self._any_thing(), f"album{next(self._numbers)}", self.chance.random() < 0.3
        self.library.album(name, self.home / "albums" / folder, copy=copy)
        self.things[name].albums[folder] = copy

    def tag(self):
        name, under = self._any_thing(), self.chance.choice(["", "Pets", "Home/Art"])
        assert not [each for each in self.library.tag(name, under=under) if isinstance(each, Exception)]
        self.things[name].under = under

    def untag(self):
        self.library.untag(name := self._any_thing())
        self.things[name].under = None

    def check_nothing_is_lost(self):
        """The library has read every file as it is now."""
        for name, belief in self.things.items():
            answers = {self.files[each.photo.path]: each.is_it for each in self.library.thing(name).answers}
            assert answers == belief.answers, name
        self.check_sidecars_are_whole()

    def check_sidecars_are_whole(self):
        packets = {path: Packet(path.read_bytes()) for path in self.photos.rglob("*.xmp")}
        for path in map(sidecar_of, self.with_sidecar):
            assert {"holiday", "Rex"} <= set(packets[path].keywords("dc:subject"))
            assert b'xmp:Rating="4"' in path.read_bytes() and b"<!-- theirs -->" in path.read_bytes()

    def check_against_a_fresh_start(self, home):
        shutil.copytree(self.photos, home / "photos", ignore=shutil.ignore_patterns("*.xmp", ".*"))
        moved = {home / path.relative_to(self.home): picture for path, picture in self.files.items()}
        for path in self.with_sidecar:
            sidecar_of(home / path.relative_to(self.home)).write_text(USERS_SIDECAR)
        with CheapLibrary(home / "library") as library:
            library.index(home / "photos")
            for name, belief in self.things.items():
                library.name(name, *belief.subjects)
                for path, picture in moved.items():
                    if picture in belief.answers:
                        (library.confirm if belief.answers[picture] else library.reject)(name, path)
                for folder, copy in belief.albums.items():
                    library.album(name, home / "albums" / folder, copy=copy)
                if belief.under is not None:
                    library.tag(name, under=belief.under)
        assert _albums(self.home) == _albums(home)
        assert _sidecars(self.home) == _sidecars(home)
        assert not list(self.home.rglob("*.tmp"))
        shutil.rmtree(home)

    def _any_file(self):
        return self.chance.choice(sorted(self.files))

    def _any_thing(self):
        return self.chance.choice(sorted(self.things))

    def _free_path(self):
        """Few names, so that photos in an album come to share one."""
        while True:
            path = (
                self.photos / self.chance.choice("abc") / f"{self.chance.randrange(len(self.files) + 3)}.jpg"
            )
            if path not in self.files:
                path.parent.mkdir(parents=True, exist_ok=True)
                return path

    def _moved(self, old, new):
        self.files[new] = self.files.pop(old)
        if old in self.with_sidecar:
            self.with_sidecar ^= {old, new}


def _albums(home):
    """A link by its name and target. A copy keeps its first name, so only its bytes count."""
    entries = [path for path in home.glob("albums/*/*") if not path.name.startswith(".")]
    links = {
        path.relative_to(home): path.readlink().relative_to(home) for path in entries if path.is_symlink()
    }
    return links, sorted((path.parent.name, path.read_bytes()) for path in entries if not path.is_symlink())


def _sidecars(home):
    """foundyou's own to the byte, and the user's by what they say."""
    packets = {path.relative_to(home): Packet(path.read_bytes()) for path in home.glob("photos/*/*.xmp")}
    return {
        path: (home / path).read_text() if packet.is_own else [packet.contents(name) for name in LISTS]
        for path, packet in packets.items()
    }
