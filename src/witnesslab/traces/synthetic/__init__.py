"""A seeded suite of made-up sessions, with planted leaks and errors whose places are known."""

from witnesslab.traces.synthetic.leaks import LEAK_KINDS, PlantedLeak, with_leaks
from witnesslab.traces.synthetic.support_desk import Fixture, desk_sessions, write_fixtures

__all__ = ["LEAK_KINDS", "Fixture", "PlantedLeak", "desk_sessions", "with_leaks", "write_fixtures"]
