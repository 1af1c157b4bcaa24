"""Draw a demo project's clips, once. `prepare` needs them, and a run starts on them sooner."""

from filelock import FileLock

from vidcodex.stages.layout import Layout


def draw_sample(layout: Layout) -> None:
    with FileLock(layout.locks / "sample"):
        if not layout.sample.exists():
            from vidcodex.dataset.sample.generate import generate_sample

            generate_sample(layout.sample)
