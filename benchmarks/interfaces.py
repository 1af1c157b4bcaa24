"""Time every feature through every interface: python benchmarks/interfaces.py DIR [--clips 200]

It draws `--clips` clips and ten times as many, and takes each set through a project's life, from
empty caches but for the pretrained models. The table that it prints is ranked by the gap: how much
longer the larger input took than the least that its work could take.
"""

import argparse
import sys
from pathlib import Path

import pandas as pd
from interfaces_floors import measure_floors
from interfaces_steps import live_through
from interfaces_user import User

TIMES_LARGER = 10


def measure(folder: Path, *, clips: int, seed: int) -> pd.DataFrame:
    live_through(user := User(folder), clips=clips, seed=seed)
    floors = measure_floors(user)
    rows = {
        step.name: {
            **vars(step.cost),
            "least": sum(floors[name] * share for name, share in step.needs.items()),
        }
        for step in user.steps
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--clips", type=int, default=200)
    parser.add_argument("--seed", type=int, default=2027, help="Of the clips. The demo's is 0.")
    arguments = parser.parse_args()
    sizes = arguments.clips, TIMES_LARGER * arguments.clips
    small, large = (
        measure(arguments.folder.resolve() / str(clips), clips=clips, seed=arguments.seed + clips)
        for clips in sizes
    )
    lines = [
        "| step | {:,} clips, s | GB | {:,} clips, s | GB | times | least, s | gap, s |".format(
            *sizes
        ),
        "|---" * 8 + "|",
    ]
    for step, gap in (large["seconds"] - large["least"]).sort_values(ascending=False).items():
        few, many = small.loc[step], large.loc[step]
        costs = (f"{cost.seconds:.1f} | {cost.gigabytes:.2f}" for cost in (few, many))
        ratio = many.seconds / few.seconds
        lines.append(
            f"| {step} | {' | '.join(costs)} | {ratio:.1f} | {many.least:.1f} | {gap:.1f} |"
        )
    demo = User(arguments.folder.resolve() / "demo").run("vidcodex demo")
    lines += [
        "",
        f"`demo` has one size, and takes {demo.seconds:.0f} s and {demo.gigabytes:.1f} GB.",
    ]
    sys.stdout.write("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
