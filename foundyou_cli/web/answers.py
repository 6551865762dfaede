"""The user's yes, no or undo for one photo."""

from pydantic import BaseModel

from foundyou_cli.api import Library
from foundyou_cli.web.picker import Marks, Picker


class Reply(BaseModel):
    marks: Marks  # the photo and, if the user corrected the outline, where the thing is
    is_it: bool | None  # None takes the answer back


def store_answer(library: Library, picker: Picker, name: str, reply: Reply) -> bool:
    """Returns whether it is a yes to a photo in which the thing's place is not known."""
    if reply.is_it is None:
        library.store.things.undo(name, reply.marks.id)  # by key, since the file may be gone
        return False
    teach = library.confirm if reply.is_it else library.reject
    return bool(teach(name, picker.reference(reply.marks)).unplaced)
