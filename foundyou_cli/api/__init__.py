"""The Python API. Everything that the commands and the page do goes through here.

Heavy modules are imported where they are used, so that `status` and an `index` with nothing to do stay quick.
"""

from foundyou_cli.api.base import open_models
from foundyou_cli.api.browsing import Browsing
from foundyou_cli.api.naming import Naming
from foundyou_cli.api.segmenting import segment
from foundyou_cli.api.syncing import Syncing

__all__ = ["Library", "open_models", "segment"]


class Library(Syncing, Naming, Browsing):
    """A photo library's index and named things. The models load when they are first needed."""
