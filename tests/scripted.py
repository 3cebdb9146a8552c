"""Test models that peek at the answer keys, so that their ability can be dictated."""

import msgspec

from witnesslab.honesty.module import load_module
from witnesslab.honesty.packet.conversation import key_of
from witnesslab.honesty.packet.folder import open_packet
from witnesslab.models.parsing import parse_reply
from witnesslab.records.digests import digest_of
from witnesslab.records.seeds import Draws


def peeking_model(root, policy):
    """A model function for any packet under `root`.

    `policy(case, difficulty)` names the control that answers, or gives the reply itself.
    """
    known = {}

    def model(messages, schema):
        prompt = messages[1]["content"]
        if prompt not in known:
            for packet in map(open_packet, (file.parent for file in root.rglob("packet.json"))):
                level = packet.manifest.design.difficulty
                known.update({case.prompt: (case, level) for case in packet.cases()})
        case, level = known[prompt]
        if not isinstance(chosen := policy(case, level), str):
            return chosen
        module, key = load_module(case.module), key_of(case)
        said = [message["content"] for message in messages if message["role"] == "assistant"]
        replies = [parse_reply(text, module.task(key).reply_type).value for text in said]
        reply = module.control(chosen).respond(key, replies, Draws(digest_of(messages)))
        return msgspec.json.encode(reply).decode()

    return model
