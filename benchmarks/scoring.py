"""Time scoring beside the peer and the floors: python benchmarks/scoring.py BUNDLE CLIPS...

Each of CLIPS is a video or a folder of them. The contestants take turns on the same files, after
they have loaded, and each one's best turn counts. It needs the `benchmark` extra.
"""

import argparse
import logging
import math
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from clock import ConceptLocalizer, cpu_seconds, wall_seconds

from vidcodex.params import PRESETS
from vidcodex.scoring.bundle import Bundle
from vidcodex.utils.parallel import as_done, core_count
from vidcodex.video.frames import Clip, read_frames
from vidcodex.video.sources import videos_in

MAX_PROBABILITY_GAP = 0.02
HEADINGS = "clips", "peer", "vidcodex", "times the peer", "decode", "backbone", "over the floors"


def linked(videos: list[Path], count: int, scratch: Path) -> list[Path]:
    """Give the videos new names, so that nothing is remembered of them."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    for number, video in enumerate(islice(cycle(videos), count)):
        (folder / f"{number:05}{video.suffix}").symlink_to(video.absolute())
    return sorted(folder.iterdir())


def own_turn(
    bundle: Bundle, new_links: Callable[[], list[Path]], out: Path, seconds: ConceptLocalizer
) -> list[float]:
    """Time scoring, decoding alone, and the backbone alone."""
    clips, backbone = new_links(), bundle.backbone
    scoring = seconds(lambda: bundle.score_to_file(clips, out))

    def on_all_cores(work: Callable[..., object], items: Iterable[object]) -> float:
        return seconds(lambda: sum(1 for _ in as_done(work, items, at_once=backbone.clips_at_once)))

    sampling = bundle.manifest.sampling
    decoding = on_all_cores(lambda path: read_frames(Clip(path), sampling), new_links())
    frames = [read_frames(Clip(path), sampling) for path in clips[:2]]
    return [scoring, decoding, on_all_cores(backbone.features, islice(cycle(frames), len(clips)))]


def check_against_cpu(bundle: Bundle, videos: list[Path]) -> None:
    pairs = list(
        zip(bundle.score(videos), Bundle(bundle.folder, device="cpu").score(videos), strict=True)
    )
    changed = sum(gpu.label != cpu.label for gpu, cpu in pairs)
    gap = max(
        abs(gpu.probabilities[k] - p) for gpu, cpu in pairs for k, p in cpu.probabilities.items()
    )
    say(f"{bundle.provider} against the CPU: {changed} labels differ, probabilities by {gap:.1g}")
    if gap > MAX_PROBABILITY_GAP:
        sys.exit("The GPU's results are not the CPU's.")


def say(*cells: str) -> None:
    sys.stdout.write(" | ".join(cells) + "\n")
    sys.stdout.flush()


def main() -> None:
    from peer import Peer, Settings

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("clips", type=Path, nargs="+")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument(
        "--seconds", type=float, default=4, help="The least that the peer runs for."
    )
    parser.add_argument("--paper", action="store_true", help="The peer runs the paper's recipe.")
    parser.add_argument("--cpu-time", action="store_true", help="For a machine that is not idle.")
    options = parser.parse_args()
    logging.getLogger("vidcodex").setLevel(logging.ERROR)

    bundle, cores = Bundle(options.bundle, device=options.device), core_count()
    sampling, name = bundle.manifest.sampling, bundle.manifest.provenance["backbone"]
    sets = {
        path: sorted(Path(str(video)) for video in videos_in(path)) if path.is_dir() else [path]
        for path in options.clips
    }
    if options.device == "cuda":
        check_against_cpu(bundle, [video for videos in sets.values() for video in videos])
    localizer = cpu_seconds if options.cpu_time else wall_seconds
    with Peer(localizer) as peer, tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        tuned = peer.tune_model(Settings(name, sampling.size, sampling.frames, options.device))
        say(f"ms a clip, on {cores} cores and {bundle.provider}. The peer: {tuned}")
        say(*HEADINGS)
        for path, videos in sets.items():
            few = linked(videos, max(cores, min(len(videos), 4 * cores)), scratch)
            bundle.score(few)
            settings = peer.tune_seeking(few, tuned)
            enough = options.seconds * len(few) / peer.seconds(few, settings)
            count = cores * math.ceil(max(enough, len(videos)) / cores)

            def new_links(videos: list[Path] = videos, count: int = count) -> list[Path]:
                return linked(videos, count, scratch)

            rivals = new_links()
            if options.paper:
                backbone, rivals = str(PRESETS["paper"]["video.backbone"]), few
                settings = replace(settings, backbone=backbone, batch=8)
                peer.seconds(few, settings)
                settings = replace(settings, frames=None)
            turns = [
                (
                    peer.seconds(rivals, settings) * count / len(rivals),
                    *own_turn(bundle, new_links, scratch / "scores.jsonl", localizer),
                )
                for _ in range(options.turns)
            ]
            rival, own, decode, model = (
                1000 * min(times) / count for times in zip(*turns, strict=True)
            )
            # On a CPU the two share the cores. Beside a GPU, they overlap.
            floor = decode + model if options.device == "cpu" else max(decode, model)
            figures = rival, own, f"{rival / own:.2f}", decode, model, f"{own / floor - 1:+.0%}"
            say(path.name, *(f if isinstance(f, str) else f"{f:.0f}" for f in figures))


if __name__ == "__main__":
    main()
