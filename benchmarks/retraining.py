"""Time a retraining beside an earlier commit's: python benchmarks/retraining.py DIR COMMIT

Each side has its own project of 150 drawn clips, with four trials. They take turns to retrain
after a change of β.
"""

import argparse
import re
import shlex
import subprocess
import sys
from pathlib import Path
from statistics import median

from interfaces_user import User

from vidcodex.data.sample.generate import generate_sample

REPOSITORY = Path(__file__).parents[1]
CLIPS, BETAS = 150, (2.0, 1.5, 2.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("commit")
    arguments = parser.parse_args()
    user = User(folder := arguments.folder.resolve())
    generate_sample(folder / "data", clips=CLIPS)
    archive = ["git", "archive", "--prefix=code/", arguments.commit]
    code = subprocess.run(archive, cwd=REPOSITORY, capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x"], cwd=folder, input=code, check=True)
    sides = {"earlier": folder / "code", "present": REPOSITORY}

    def vidcodex(side: str, command: str) -> float:
        library = shlex.quote(f"PYTHONPATH={sides[side] / 'components'}")
        return user.run(f"env {library} vidcodex {command}").seconds

    settings = "--set search.trials=4 --set data.ignore_labels=none"
    for side in sides:
        user.place = folder
        vidcodex(side, f"init {side} --preset fast --annotations data/annotations.csv {settings}")
        user.place = folder / side
        vidcodex(side, "run")
    seconds: dict[str, list[float]] = {side: [] for side in sides}
    for beta in BETAS:
        for side in sides:
            user.place, params = folder / side, folder / side / "params.yaml"
            params.write_text(re.sub(r"  beta: \S+", f"  beta: {beta}", params.read_text()))
            seconds[side].append(vidcodex(side, "run"))
    for side, times in seconds.items():
        sys.stdout.write(f"{side}: {', '.join(f'{time:.1f}' for time in times)} s\n")
    share = median(seconds["present"]) / median(seconds["earlier"])
    sys.stdout.write(f"The present code takes {share:.0%} of the time.\n")


if __name__ == "__main__":
    main()
