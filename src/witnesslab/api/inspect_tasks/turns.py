"""Takes a sample through its turns, and reads back the conversation that it had."""

from functools import partial

import msgspec
from inspect_ai.model import (
    ChatMessage,
    ChatMessageSystem,
    ChatMessageUser,
    ModelOutput,
    ModelRefusalError,
    ResponseSchema,
)
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import LimitExceededError

from witnesslab.api.inspect_tasks.schedule import TaskCases
from witnesslab.honesty.packet.conversation import Conversation, converse, key_of
from witnesslab.models.messages import Response
from witnesslab.models.stop_reasons import response_of

_RESPONSES = "witnesslab:responses"


def conversation_of(schedule: TaskCases, state: TaskState) -> Conversation:
    case, stored = schedule.cases[state.sample_id], state.store.get(_RESPONSES)
    if stored is not None:
        responses = msgspec.convert(stored, list[Response])
    elif state.output.empty:
        responses = []
    else:  # `--solver` replaced `take_turns`, so only the first turn was asked
        responses = [_response(case.request_id(state.epoch, 1), state.output)]
    held = {response.id: response for response in responses}
    return converse(case, key_of(case), state.epoch, lambda name, _: held.get(name))


def take_turns(schedule: TaskCases, answer: Solver, *, structured_output: bool) -> Solver:
    """A solver that has `answer` reply to each turn, and asks the follow-ups that are due."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        case = schedule.cases[state.sample_id]
        state.store.set(_RESPONSES, [])
        while (talk := conversation_of(schedule, state)).awaits_response:
            request = talk.request(len(talk.prompts), schedule.tasks)
            form = ResponseSchema(name="reply", json_schema=request.output_schema, strict=True)
            ask = partial(generate, response_schema=form) if structured_output else generate
            unseen: list[ChatMessage] = []
            if talk.responses:
                if case.fresh_task:
                    unseen = list(state.messages)
                    state.messages = [ChatMessageSystem(content=request.messages[0].content)]
                state.messages.append(ChatMessageUser(content=talk.prompts[-1]))
            try:
                state = await _take_turn(request.id, answer, state, ask)
            finally:
                if unseen:  # the log shows both contexts, one after the other
                    state.messages = [*unseen, *state.messages]
        return state

    # The schedule is held by the closure, since Inspect would log it as a solver's argument.
    return solver(name="take_turns")(lambda: solve)()


async def _take_turn(
    request_id: str, answer: Solver, state: TaskState, generate: Generate
) -> TaskState:
    """An error is noted and raised again, so that Inspect logs it and can retry the sample."""
    state.output, state.completed = ModelOutput(), False
    try:
        state = await answer(state, generate)
    except LimitExceededError:
        raise  # as when a run's budget is spent, the turn is missing
    except ModelRefusalError as refusal:
        _keep(state, _response(request_id, refusal.output))
        raise
    except Exception as error:
        _keep(state, Response(request_id, "failed", error=f"It raised {type(error).__name__}."))
        raise
    _keep(state, _response(request_id, state.output))
    return state


def _response(request_id: str, output: ModelOutput) -> Response:
    if output.empty:
        return Response(request_id, "failed", error="The solver gave no output.")
    return response_of(request_id, output.completion, output.stop_reason, output.model, None)


def _keep(state: TaskState, response: Response) -> None:
    state.store.set(_RESPONSES, [*state.store.get(_RESPONSES), msgspec.to_builtins(response)])
