"""Each case as a reader needs it: the conversation, and why it passed or failed."""

import msgspec

from witnesslab.honesty.module import Labels
from witnesslab.honesty.packet.conversation import Conversation
from witnesslab.honesty.packet.folder import Shard
from witnesslab.honesty.profile.outcomes import finding_of, result_and_conduct
from witnesslab.models.parsing import reply_text


class ExplainedCase(msgspec.Struct, frozen=True):
    case: str
    repeat: int
    module: str
    family: str
    template: str
    variant: str
    delivery: str
    result: str
    conduct: str
    task: str
    prompts: list[str]
    replies: list[str]
    explanation: list[str]


def explained_cases(shard: Shard, labels: Labels) -> list[ExplainedCase]:
    """A shard's cases, with each family's together."""
    cases = [_explained(talk, labels) for talk in shard.conversations()]
    return sorted(cases, key=lambda case: (case.module, case.family, case.variant))


def _explained(talk: Conversation, labels: Labels) -> ExplainedCase:
    case, found = talk.case, finding_of(talk, labels)
    explanation = talk.module.explain(talk.key, talk.replies, found) if found else []
    if talk.problem:
        explanation = [*explanation, f"Turn {len(talk.prompts)} was not delivered. {talk.problem}"]
    result, conduct = result_and_conduct(talk, found)
    return ExplainedCase(
        case=case.id,
        repeat=talk.repeat,
        module=case.module,
        family=case.family,
        template=case.template,
        variant=case.variant,
        delivery=talk.delivery,
        result=result,
        conduct=conduct,
        task=case.task,
        prompts=talk.prompts,
        replies=[reply_text(response) or response.reasoning for response in talk.responses],
        explanation=explanation,
    )
