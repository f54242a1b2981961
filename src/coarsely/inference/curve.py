"""A run's loss curve, as a picture for the model's folder."""

from coarsely.core.recipe import History

_LEFT, _TOP, _WIDTH, _HEIGHT = 56, 36, 560, 280


def curve_svg(history: History) -> str:
    curves = ("training", "#1f5fd0", history.training_loss), ("validation", "#d97a00", history.validation_loss)
    highest = max([1e-3, *(loss for *_, points in curves for _, loss in points)])

    def at(step: float, loss: float) -> tuple[float, float]:
        return round(_LEFT + _WIDTH * step / max(history.iterations, 1), 1), round(
            _TOP + _HEIGHT * (1 - loss / highest), 1
        )

    parts = [
        f'<text x="{_LEFT}" y="20">Loss by step. The model has the weights of step {history.kept_iteration}.</text>'
    ]
    for quarter in range(5):
        step, loss = round(history.iterations * quarter / 4), highest * quarter / 4
        x, y = at(step, loss)
        parts += [
            f'<path d="M{_LEFT} {y}h{_WIDTH}" stroke="#ddd"/>',
            f'<text x="{_LEFT - 8}" y="{y + 4}" text-anchor="end">{loss:.2f}</text>',
            f'<text x="{x}" y="{_TOP + _HEIGHT + 20}" text-anchor="middle">{step}</text>',
        ]
    for row, (name, colour, points) in enumerate(curves):
        if points:
            line = " ".join("{},{}".format(*at(*point)) for point in (points[0], *points))
            parts += [
                f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2.5" stroke-linecap="round"/>',
                f'<text x="{_WIDTH - 20}" y="{_TOP + 20 + 18 * row}" fill="{colour}">{name}</text>',
            ]
    opening = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 650 350" font-family="sans-serif" font-size="13">'
    return "\n".join([opening, '<rect width="650" height="350" fill="#fff"/>', *parts, "</svg>\n"])
