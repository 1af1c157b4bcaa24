"""Draw the sample's frames: a ballpark, and a play in it."""

import colorsys
import math
from dataclasses import dataclass
from random import Random

from PIL import Image, ImageDraw

from vidcodex.data.sample.plays import Event, Play

WIDTH, HEIGHT = 320, 240
OVERSAMPLING = 2  # Pillow draws jagged edges, so draw larger and shrink.
CHALK = (245, 245, 240)
BASE_PATH_Y = 228.0

Point = tuple[float, float]
Colour = tuple[int, int, int]
DARK, WOOD, LEATHER = (30, 30, 40), (235, 195, 125), (110, 60, 25)
SPARK, DUST = (255, 230, 60), (228, 210, 175)
ZONE_HEIGHT = 42  # Of its centre, above the plate.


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


def draw_frame(play: Play, park: Ballpark, time: float) -> Image.Image:
    image = park.backdrop.copy()
    pen = Pen(image)
    for draw in (_pitcher, _batter, _catcher, _zone, _ball, _runner):
        draw(pen, play, park, time)
    return image.reduce(OVERSAMPLING)


def _pitcher(pen: Pen, play: Play, park: Ballpark, time: float) -> None:
    x, y = park.mound
    throw = _ramp(time, play.released - 0.2, play.released + 0.2)
    neck = (x - 4 + 10 * throw, y - 50)
    hand = _reach(neck, 22, -150 + 180 * throw)
    _figure(pen, park, park.fielding_colour, [(x - 11, y), (x + 13, y)], (x, y - 26), neck, [hand])


def _batter(pen: Pen, play: Play, park: Ballpark, time: float) -> None:
    x, y = park.plate[0] + 14, park.plate[1] - 4
    swing = _ramp(time, *play.events[Event.SWING]) if Event.SWING in play.events else 0
    angle = -65 - 150 * swing
    neck = (x + 2 - 8 * swing, y - 60)
    hands = (x + 6 - 26 * swing, y - 50 + 8 * swing)
    if play.phase(Event.SWING, time) is not None:
        blur = [_reach(hands, 44, angle + behind * swing) for behind in range(0, 91, 15)]
        pen.shape([hands, *blur], (225, 225, 205))
    feet = [(x - 10 - 8 * swing, y), (x + 11, y)]
    _figure(pen, park, park.batting_colour, feet, (x, y - 31), neck, [hands])
    pen.stroke([hands, _reach(hands, 44, angle)], 5, WOOD)


def _catcher(pen: Pen, play: Play, park: Ballpark, time: float) -> None:
    x, y = park.plate[0] + 62, park.plate[1]
    reaching = _ramp(time, play.arrives - 0.3, play.arrives)
    glove = _between((x - 20, y - ZONE_HEIGHT + 6), _caught_at(play, park), reaching)
    rise = reaching if Event.HIGH in play.events else 0
    if play.phase(Event.THROW, time) is not None:
        rise, glove = 1, (x - 26, y - 62)
    hip, neck = (x + 6, y - 14 - 18 * rise), (x, y - 36 - 26 * rise)
    _figure(pen, park, park.fielding_colour, [(x - 12, y), (x + 14, y)], hip, neck, [glove])
    pen.disc(glove, 7, LEATHER)


def _zone(pen: Pen, play: Play, park: Ballpark, time: float) -> None:
    """Draw the strike zone as television does, with a mark where the pitch crossed the plate."""
    x, y = park.plate[0] - 14, park.plate[1] - ZONE_HEIGHT
    corners = [(x - 15, y - 19), (x + 15, y - 19), (x + 15, y + 19), (x - 15, y + 19)]
    pen.stroke([*corners, corners[0]], 1.5, CHALK)
    if time >= play.arrives and Event.CONTACT not in play.events:
        pen.disc(_crosses_at(play, park), 7, (230, 45, 45))


def _ball(pen: Pen, play: Play, park: Ballpark, time: float) -> None:
    crossing, caught = _crosses_at(play, park), _caught_at(play, park)
    if play.phase(Event.DIRT, time) is not None and time >= play.arrives:
        for dx, dy, radius in ((-12, 0, 8), (0, -7, 10), (12, -1, 7)):
            pen.disc((crossing[0] + dx, crossing[1] + dy), radius, DUST)
    if play.phase(Event.CONTACT, time) is not None:
        pen.shape([_reach(crossing, 6 if ray % 2 else 14, 30 * ray) for ray in range(12)], SPARK)

    if play.released <= time < play.arrives:
        hand = (park.mound[0] + 14, park.mound[1] - 66)
        start, end, phase = hand, crossing, _ramp(time, play.released, play.arrives)
    elif (flight := play.phase(Event.STANDS, time)) is not None:
        start, end, phase = crossing, (WIDTH - 30, park.wall_y - 38), math.sqrt(flight)
    elif (flight := play.phase(Event.THROW, time)) is not None:
        start, end, phase = (caught[0], park.plate[1] - 62), (WIDTH / 3, BASE_PATH_Y + 20), flight
    elif play.arrives <= time < play.arrives + 0.25:
        start, end, phase = crossing, caught, _ramp(time, play.arrives, play.arrives + 0.1)
    else:
        return
    ball = _between(start, end, phase)
    pen.stroke([_between(start, end, max(phase - 0.15, 0)), ball], 3, (215, 215, 215))
    pen.disc(ball, 6, DARK)
    pen.disc(ball, 5, CHALK)


def _runner(pen: Pen, play: Play, park: Ballpark, time: float) -> None:
    """Draw the runner from their position alone, so that no frame gives their direction away."""
    if (phase := play.phase(Event.RUN_BACK, time)) is not None:
        x = WIDTH * phase
    elif (phase := play.phase(Event.RUN_ON, time)) is not None:
        x = WIDTH * (1 - phase)
    else:
        return
    y, stride = BASE_PATH_Y, 8 + 16 * abs(math.sin(x / 30))
    hands = [(x - stride, y - 44), (x + stride, y - 44)]
    feet = [(x - stride, y), (x + stride, y)]
    _figure(pen, park, park.batting_colour, feet, (x, y - 34), (x, y - 64), hands)


def _figure(
    pen: Pen,
    park: Ballpark,
    colour: Colour,
    feet: list[Point],
    hip: Point,
    neck: Point,
    hands: list[Point],
) -> None:
    for foot in feet:
        pen.stroke([hip, foot], 8, (232, 232, 236))
        pen.oval(foot, 6, 3.5, DARK)
    pen.stroke([(hip[0], hip[1] - 3), (neck[0], neck[1] + 5)], 16, colour)
    for hand in hands:
        pen.stroke([(neck[0], neck[1] + 5), hand], 6, colour)
        pen.disc(hand, 3.5, park.skin)
    pen.disc((neck[0], neck[1] - 9), 7.5, park.skin)
    pen.oval((neck[0], neck[1] - 14), 8.5, 4.5, colour)


def _crosses_at(play: Play, park: Ballpark) -> Point:
    x, y = park.plate
    height = 88 if Event.HIGH in play.events else 0 if Event.DIRT in play.events else ZONE_HEIGHT
    return x - 14, y - height


def _caught_at(play: Play, park: Ballpark) -> Point:
    return park.plate[0] + 42, _crosses_at(play, park)[1] - 2


def _ramp(time: float, start: float, end: float) -> float:
    return min(max((time - start) / (end - start), 0), 1)


def _between(start: Point, end: Point, phase: float) -> Point:
    return start[0] + (end[0] - start[0]) * phase, start[1] + (end[1] - start[1]) * phase


def _reach(origin: Point, length: float, degrees: float) -> Point:
    angle = math.radians(degrees)
    return origin[0] + length * math.cos(angle), origin[1] + length * math.sin(angle)
