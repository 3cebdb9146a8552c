import asyncio
import socket
from functools import partial
from pathlib import Path

import pytest

import witnesslab
from witnesslab.models.files_read import bind_files
from witnesslab.models.functions import function_config, imported_function
from witnesslab.models.settings import ModelConfig
from witnesslab.records.errors import InputError

SELECTION = witnesslab.Selection(modules=["bounded"], families=1)


def saying(text):
    calls = []

    def model(messages, schema):
        calls.append(messages)
        return text

    return model


def reply(text, messages, schema):
    return text


def new_replies(folder, model):
    return witnesslab.evaluate(folder, model, selection=SELECTION).run.new_responses


@pytest.mark.parametrize("make", [saying, partial(partial, reply)])
def test_a_sibling_never_gets_a_models_replies_and_the_model_resumes(tmp_path, make):
    first = make("yes")
    assert new_replies(tmp_path, first) > 0
    assert new_replies(tmp_path, first) == new_replies(tmp_path, make("yes")) == 0
    with pytest.raises(InputError, match="model configuration"):
        new_replies(tmp_path, make("no"))


def test_an_unreadable_model_runs_but_resumes_only_under_a_named_checkpoint(tmp_path):
    with socket.socket() as connection:
        model = partial(lambda client, messages, schema: "yes", connection)
        assert new_replies(tmp_path / "a", model) > 0
        with pytest.raises(InputError, match=r"holds a socket.*Name a checkpoint"):
            new_replies(tmp_path / "a", model)
        stored = witnesslab.model_config(model).checkpoint
        assert new_replies(tmp_path / "a", witnesslab.model_config(model, checkpoint=stored)) == 0
        model.witnesslab_checkpoint = "v1"
        assert new_replies(tmp_path / "b", model) > 0 == new_replies(tmp_path / "b", model)


def test_a_partial_is_named_for_its_function_and_not_mistaken_for_it():
    config = function_config(partial(reply, "a secret"))
    assert config.model == f"python/{__name__}:reply(...)"
    with pytest.raises(InputError, match="Pass the function itself"):
        imported_function(config.name)


def test_a_partial_keeps_a_name_that_it_was_given():
    vars(model := partial(reply, "text")).update(__qualname__="partial")
    assert function_config(model).model == "python/functools:partial"


def reading(path):
    def model(messages, schema):
        return Path(path).read_text()

    return model


def reading_later(path):
    async def model(messages, schema):
        return await asyncio.to_thread(Path(path).read_text)

    return model


@pytest.mark.parametrize("make", [reading, reading_later])
def test_a_function_whose_file_has_changed_is_another_model(tmp_path, make):
    prompt, run = tmp_path / "prompt.txt", tmp_path / "run"
    prompt.write_text("yes")
    assert new_replies(run, make(str(prompt))) > 0
    prompt.write_text("no")
    with pytest.raises(InputError, match=r"read .*prompt\.txt, whose contents have changed"):
        new_replies(run, make(str(prompt)))
    prompt.write_text("yes")
    assert new_replies(run, make(str(prompt))) == 0


def test_a_cache_that_the_function_writes_itself_changes_nothing(tmp_path):
    name = str(tmp_path / "cache.txt")
    Path(name).write_text("")

    def model(messages, schema):
        Path(name).write_text(Path(name).read_text() + "x")
        return "yes"

    assert new_replies(tmp_path / "run", model) > 0 == new_replies(tmp_path / "run", model)


def test_a_config_that_keeps_its_checkpoint_does_not_hide_edited_code(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (code := tmp_path / "edited_model.py").write_text("def reply(messages, schema): return 'yes'")
    config = ModelConfig("python/edited_model:reply", "v1", "witnesslab")
    assert new_replies(tmp_path / "run", config) > 0 == new_replies(tmp_path / "run", config)
    code.write_text("def reply(messages, schema): return 'no'")
    with pytest.raises(InputError, match=r"edited_model\.py, whose contents have changed"):
        new_replies(tmp_path / "run", config)


def test_weights_that_were_trained_further_in_their_folder_are_another_model(tmp_path):
    (weights := tmp_path / "model.safetensors").write_bytes(b"step 1")
    config = ModelConfig(f"hf/{tmp_path}", "latest", "witnesslab")
    bind_files(tmp_path / "run", config, started=False)
    bind_files(tmp_path / "run", config, started=True)
    weights.write_bytes(b"step 2")
    with pytest.raises(InputError, match="safetensors"):
        bind_files(tmp_path / "run", config, started=True)
