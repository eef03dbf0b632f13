"""When options that run side by side give way to the next decision."""

from enum import StrEnum


class Termination(StrEnum):
    ALL = "all"
    """When the last member ends; those that end sooner wait."""

    ANY = "any"
    """When the first member ends; the others are interrupted, and may be resumed."""

    CONTINUE = "continue"
    """When the first member ends; the others run on, and only the free classes choose."""
