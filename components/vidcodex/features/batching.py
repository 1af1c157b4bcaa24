"""Join the frames of several clips into one batch, since a GPU idles on those of one."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue

import numpy as np
from numpy.typing import NDArray

Images = NDArray[np.uint8]
Rows = NDArray[np.float32]
Run = Callable[[Images], Rows]


def in_batches(run: Run, images: Images, *, size: int) -> Rows:
    return np.concatenate([run(images[at : at + size]) for at in range(0, len(images), size)])


class SharedBatches:
    """Whichever thread finds the device free runs all that has arrived. No clip waits for more."""

    def __init__(self, run: Run, *, size: int, multiple: int) -> None:
        self._run, self._size, self._multiple = run, size, multiple
        self._arrived: SimpleQueue[tuple[Images, Future[Rows]]] = SimpleQueue()
        self._device = threading.Lock()

    def __call__(self, images: Images) -> Rows:
        self._arrived.put((images, result := Future[Rows]()))
        with self._device:
            if not result.done():
                self._serve([self._arrived.get() for _ in range(self._arrived.qsize())])
        return result.result()

    def _serve(self, requests: list[tuple[Images, Future[Rows]]]) -> None:
        parts, results = zip(*requests, strict=True)
        ends = np.cumsum([len(part) for part in parts])
        try:
            # cuDNN plans anew for each shape, so there are only a few.
            filler = np.zeros((-ends[-1] % self._multiple, *parts[0].shape[1:]), np.uint8)
            rows = in_batches(self._run, np.concatenate([*parts, filler]), size=self._size)
        except BaseException as error:
            for result in results:
                result.set_exception(error)
        else:
            for result, own in zip(results, np.split(rows, ends), strict=False):
                result.set_result(own)
