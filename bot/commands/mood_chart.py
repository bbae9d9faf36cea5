"""The eight channels over time, as a picture: one small panel each, shaded from its baseline."""

import io
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from memory.state.channels import CHANNELS, Levels

_PAPER, _PANEL, _INK, _FAINT = "#faf7f2", "#ffffff", "#2f2a26", "#b9b0a5"
_LINE, _SHADE = "#2a7f7a", "#cfe6e3"
_WIDTH, _HEIGHT = 840, 240  # of a panel
_LABEL = 76  # the height of its name
_MARGIN = 56
_COLUMNS = 2
_SUPERSAMPLING = 2  # drawn this much larger, since Pillow's lines have hard edges


def draw(title: str, names: Sequence[str], history: Sequence[Levels]) -> bytes:
    rows = len(CHANNELS) // _COLUMNS
    size = (
        _COLUMNS * (_WIDTH + _MARGIN) + _MARGIN,
        rows * (_HEIGHT + _LABEL + _MARGIN // 2) + 2 * _MARGIN + _LABEL,
    )
    image = Image.new("RGB", size, _PAPER)
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(48)
    pen.text((_MARGIN, _MARGIN), title, _INK, ImageFont.load_default(56))
    for index, (channel, name) in enumerate(zip(CHANNELS, names, strict=True)):
        row, column = divmod(index, _COLUMNS)
        left = _MARGIN + column * (_WIDTH + _MARGIN)
        top = _MARGIN + 2 * _LABEL + _MARGIN // 2 + row * (_HEIGHT + _LABEL + _MARGIN // 2)
        pen.text((left, top - _LABEL + 12), name, _INK, font)
        _panel(pen, left, top, [levels[index] for levels in history], channel.baseline)
    picture = io.BytesIO()
    image.reduce(_SUPERSAMPLING).save(picture, "PNG")
    return picture.getvalue()


def _panel(pen: ImageDraw.ImageDraw, left: int, top: int, levels: Sequence[float], baseline: float) -> None:
    def point(step: int, level: float) -> tuple[float, float]:
        inset = 20
        across = step / (len(levels) - 1)
        return left + inset + across * (_WIDTH - 2 * inset), top + inset + (1 - level) * (_HEIGHT - 2 * inset)

    line = [point(step, level) for step, level in enumerate(levels)]
    baseline_ends = [point(len(levels) - 1, baseline), point(0, baseline)]
    pen.rounded_rectangle((left, top, left + _WIDTH, top + _HEIGHT), 20, _PANEL)
    pen.polygon([*line, *baseline_ends], _SHADE)
    pen.line(baseline_ends, _FAINT, 2)
    pen.line(line, _LINE, 6, joint="curve")
    pen.circle(line[-1], 11, _LINE)
