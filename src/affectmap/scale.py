"""The emotional space: its axes and their range."""

DIMENSIONS = ("activation", "valence", "dominance")
LOWEST = 1.0
HIGHEST = 5.0


def rescale(rating: float, low: float, high: float) -> float:
    """Map a rating so that `low` becomes 1 and `high` becomes 5. With low > high the axis is reversed."""
    return LOWEST + (rating - low) * (HIGHEST - LOWEST) / (high - low)
