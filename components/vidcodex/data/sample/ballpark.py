"""The scenery of a clip: colours and positions that vary, and say nothing about the label."""

import colorsys
from dataclasses import dataclass
from random import Random

from PIL import Image, ImageDraw

WIDTH, HEIGHT = 320, 240
OVERSAMPLING = 2  # Pillow draws jagged edges, so draw larger and shrink.
CHALK = (245, 245, 240)
BASE_PATH_Y = 228.0

Point = tuple[float, float]
Colour = tuple[int, int, int]


class Pen:
    """Draws on an oversampled image, in the pixels of the finished clip."""

    def __init__(self, image: Image.Image) -> None:
        self._draw = ImageDraw.Draw(image)

    def box(self, corner: Point, opposite: Point, colour: Colour) -> None:
        self._draw.rectangle(_enlarge(corner, opposite), fill=colour)

    def oval(self, centre: Point, rx: float, ry: float, colour: Colour) -> None:
        x, y = centre
        self._draw.ellipse(_enlarge((x - rx, y - ry), (x + rx, y + ry)), fill=colour)

    def disc(self, centre: Point, radius: float, colour: Colour) -> None:
        self.oval(centre, radius, radius, colour)

    def shape(self, points: list[Point], colour: Colour) -> None:
        self._draw.polygon(_enlarge(*points), fill=colour)

    def stroke(self, points: list[Point], width: float, colour: Colour) -> None:
        self._draw.line(_enlarge(*points), fill=colour, width=round(width * OVERSAMPLING))
        for point in points:
            self.disc(point, width / 2, colour)


@dataclass(frozen=True)
class Ballpark:
    backdrop: Image.Image
    mound: Point
    plate: Point
    wall_y: float
    batting_colour: Colour
    fielding_colour: Colour
    skin: Colour


def invent_ballpark(rng: Random) -> Ballpark:
    hue = rng.random()
    park = Ballpark(
        backdrop=Image.new("RGB", (WIDTH * OVERSAMPLING, HEIGHT * OVERSAMPLING)),
        mound=(rng.uniform(35, 65), rng.uniform(165, 178)),
        plate=(rng.uniform(205, 235), rng.uniform(178, 190)),
        wall_y=rng.uniform(62, 80),
        batting_colour=_colour(hue, 0.75, 0.9),
        fielding_colour=_colour(hue + rng.uniform(0.3, 0.7), 0.7, 0.8),
        skin=_colour(0.07, rng.uniform(0.3, 0.6), rng.uniform(0.45, 0.98)),
    )
    pen = Pen(park.backdrop)
    _paint_stands(pen, park.wall_y, rng)
    _paint_field(pen, park, rng)
    return park


def _paint_stands(pen: Pen, wall_y: float, rng: Random) -> None:
    roof_y = wall_y - rng.uniform(42, 52)
    pen.box((0, 0), (WIDTH, roof_y), _colour(rng.uniform(0.53, 0.66), 0.4, rng.uniform(0.35, 1)))
    pen.box((0, roof_y), (WIDTH, wall_y), _colour(rng.random(), 0.15, rng.uniform(0.25, 0.45)))
    turnout = rng.uniform(0.4, 0.9)
    for y in range(round(roof_y) + 6, round(wall_y) - 12, 9):
        for x in range(y % 7, WIDTH, 8):
            if rng.random() < turnout:
                pen.oval((x, y + 3), 3, 2.5, _colour(rng.random(), 0.45, 0.65))
                pen.disc((x, y - 1), 1.8, _colour(0.07, 0.4, rng.uniform(0.4, 0.85)))
    pen.box((0, wall_y - 12), (WIDTH, wall_y), _colour(rng.uniform(0.35, 0.65), 0.6, 0.35))
    pen.stroke([(0, wall_y - 12), (WIDTH, wall_y - 12)], 1.5, (235, 200, 60))


def _paint_field(pen: Pen, park: Ballpark, rng: Random) -> None:
    hue, light, stripe = rng.uniform(0.24, 0.38), rng.uniform(0.4, 0.62), rng.randint(12, 24)
    for index, top in enumerate(range(round(park.wall_y), HEIGHT, stripe)):
        pen.box((0, top), (WIDTH, top + stripe), _colour(hue, 0.6, light + 0.04 * (index % 2)))
    dirt = _colour(rng.uniform(0.04, 0.09), 0.55, rng.uniform(0.55, 0.75))
    x, y = park.plate
    pen.oval(park.mound, 34, 9, dirt)
    pen.oval((x + 15, y), 75, 15, dirt)
    pen.shape([(x - 12, y), (x + 6, y), (x + 13, y + 3), (x + 6, y + 6), (x - 12, y + 6)], CHALK)
    pen.box((0, BASE_PATH_Y - 11), (WIDTH, BASE_PATH_Y + 8), dirt)
    y = BASE_PATH_Y
    for x in (16, WIDTH - 16):  # Second base, then first.
        pen.shape([(x - 11, y), (x, y - 5), (x + 11, y), (x, y + 5)], CHALK)


def _colour(hue: float, saturation: float, value: float) -> Colour:
    red, green, blue = colorsys.hsv_to_rgb(hue % 1, saturation, value)
    return round(red * 255), round(green * 255), round(blue * 255)


def _enlarge(*points: Point) -> list[Point]:
    return [(x * OVERSAMPLING, y * OVERSAMPLING) for x, y in points]
