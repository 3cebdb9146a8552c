"""The ids that splits link on, under the names that applications give them."""

from typing import Any

from msgspec.structs import replace

from witnesslab.traces.readers.content import decoded, id_text
from witnesslab.traces.sessions import Entity, Session

_NAMES = {
    "task": (
        *("task_id", "taskId", "task.id", "instance_id", "problem_id", "question_id"),
        *("reference_example_id", "dataset_item_id"),
    ),
    "run": (
        *("gen_ai.conversation.id", "session.id", "langfuse.session.id", "session_id", "sessionId"),
        *("conversation_id", "conversationId", "thread_id", "threadId", "langfuse_session_id"),
    ),
    "version": ("release", "langfuse.release", "revision_id"),
    "repository": ("repo",),
    "parent": ("forked_from", "forked_from_id", "parent_session_id"),
    "user": ("user.id", "enduser.id", "langfuse.user.id", "user_id", "userId", "langfuse_user_id"),
}
# What applications record when they have no id. Linking on it would join strangers.
_PLACEHOLDERS = ("anonymous", "default", "unknown", "none", "null", "undefined", "n/a")
ID_FIELDS = frozenset(name for names in _NAMES.values() for name in names)


def with_ids(session: Session, *holders: Any) -> Session:
    """Fill the ids that the session lacks from these records, and then from their `metadata`."""
    records = [one for one in holders if isinstance(one, dict)]
    records += [inner for one in records if isinstance(inner := decoded(one.get("metadata")), dict)]
    found: dict[str, Any] = {}
    users = set()
    for record in records:
        if not any(record[name] is not None for name in record.keys() & ID_FIELDS):
            continue
        for field, names in _NAMES.items():
            texts = (id_text(x) for name in names if type(x := record.get(name)) in (str, int))
            value = next((x for x in texts if x and x.lower() not in _PLACEHOLDERS), None)
            if value and field == "user":
                users.add(Entity("user", value))
            elif value and getattr(session, field) is None:
                found.setdefault(field, value)
    if users:
        found["entities"] = tuple(sorted(users.union(session.entities)))
    return replace(session, **found) if found else session
