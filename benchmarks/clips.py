"""Finding the DAVIS things of the masks set in the clips of the videos set, among the everyday photos.

python -m benchmarks.clips DATASETS WORK
"""

import argparse
import json
from pathlib import Path

from foundyou_cli import Library, Reference
from foundyou_cli.evaluation.labels import read_queries

SLACK = 1.0  # seconds, for a start and for an end


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    data = arguments.datasets.resolve() / "data"
    references = {first.thing: first for first, *_ in read_queries(data / "masks")}
    right = []
    print("| Thing | First result | Verdict | `at` | `seconds` | True | Right |\n" + "| --- " * 7 + "|")
    with Library(arguments.work / "clips") as library:
        library.index(data / "videos/library", data / "everyday")
        for label in map(json.loads, (data / "videos/labels.jsonl").read_text().splitlines()):
            ((thing, (start, end)),) = ((each["id"], each["seconds"]) for each in label["things"])
            first = library.find(Reference(references[thing].photo, references[thing].box)).run().results[0]
            right.append(
                first.photo.path == data / "videos" / label["photo"]
                and start <= first.at <= end
                and len(first.seconds) == 1
                and abs(first.seconds[0][0] - start) <= SLACK >= abs(first.seconds[0][1] - end)
            )
            cells = (
                thing,
                first.photo.path.name,
                first.verdict,
                first.at,
                first.seconds,
                (start, end),
                right[-1],
            )
            print("|", " | ".join(map(str, cells)), "|", flush=True)
    print(f"\n{sum(right)} of {len(right)} are right.")


if __name__ == "__main__":
    main()
