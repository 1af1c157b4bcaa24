"""Draw one moment of a play."""

import math

from PIL import Image

from vidcodex.data.sample.ballpark import (
    BASE_PATH_Y,
    CHALK,
    OVERSAMPLING,
    WIDTH,
    Ballpark,
    Colour,
    Pen,
    Point,
)
from vidcodex.data.sample.plays import Event, Play

DARK, WOOD, LEATHER = (30, 30, 40), (235, 195, 125), (110, 60, 25)
SPARK, DUST = (255, 230, 60), (228, 210, 175)
ZONE_HEIGHT = 42  # Of its centre, above the plate.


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
