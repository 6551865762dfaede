"""Making a network's inputs in worker processes, ahead of the network."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from torch.utils.data import DataLoader, Dataset

from foundyou_cli.errors import FoundYouError


@dataclass(frozen=True)
class _Jobs[Job, Made](Dataset[Made | FoundYouError]):
    make: Callable[[Job], Made]
    jobs: Sequence[Job]

    def __len__(self) -> int:
        return len(self.jobs)

    def __getitem__(self, index: int) -> Made | FoundYouError:
        try:
            return self.make(self.jobs[index])
        except FoundYouError as error:  # if it were raised, the loader would wrap it in a traceback
            return error


def ahead[Job, Made](
    make: Callable[[Job], Made], jobs: Sequence[Job], workers: int, pin: bool = False
) -> Iterator[Made]:
    """`make` of each job, in order."""
    for made in DataLoader(_Jobs(make, jobs), batch_size=None, num_workers=workers, pin_memory=pin):
        if isinstance(made, FoundYouError):
            raise made
        yield made
