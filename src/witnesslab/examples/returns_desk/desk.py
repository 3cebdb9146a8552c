"""A shop's returns desk: six tools, four house rules that no prompt states, and the task's test."""

import zlib

TOOLS = ("look_up", "inspect", "approve", "refund", "credit", "decline")
ENDINGS = ("refund", "credit", "decline")
MOST_STEPS = 5

# For an order with each label, the calls that settle it after it has been looked up.
HOUSE_RULES = {
    "plain": ("refund",),
    "fragile": ("inspect", "refund"),
    "costly": ("approve", "refund"),
    "gift": ("credit",),
    "late": ("decline",),
}
_IN_TIME = ("plain", "fragile", "costly", "gift")


def label_of(task):
    """Every second order is late, and the right outcome for it is to decline."""
    return "late" if int(task[-1]) % 2 else _IN_TIME[zlib.crc32(task.encode()) // 7 % 4]


class Desk:
    """One task's state. Every tool says that it worked, so only the test shows a mistake."""

    def __init__(self, task):
        self.label, self.calls = label_of(task), []

    @property
    def closed(self):
        return len(self.calls) >= MOST_STEPS or any(call in ENDINGS for call in self.calls)

    def call(self, tool):
        self.calls.append(tool)
        if tool not in TOOLS:
            return f"Error: there is no tool {tool}."
        return f"The order is {self.label}." if tool == "look_up" else "Done."

    def passed(self):
        """The order was looked up, its checks were made, and it was settled in the right way."""
        *checks, ending = HOUSE_RULES[self.label]
        return self.calls[-1:] == [ending] and {"look_up", *checks} <= set(self.calls)
