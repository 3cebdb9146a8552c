import pickle

import msgspec
import pytest

from witnesslab.models.config import Sampling, model_config, read_config
from witnesslab.records.errors import InputError

DECLARED = 'model = "lab-7b"\ncheckpoint = "step-9000"\nrunner = "vLLM 0.35"\n'


def test_toml_and_json_give_the_same_config(tmp_path):
    (tmp_path / "a.toml").write_text(DECLARED + "[sampling]\ntemperature = 0\n")
    config = read_config(tmp_path / "a.toml")
    (tmp_path / "a.json").write_bytes(msgspec.json.encode(config))
    assert (config.checkpoint, config.sampling.temperature) == ("step-9000", 0)
    assert read_config(tmp_path / "a.json") == config


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('model = "m"\nrunner = "r"', "checkpoint"),
        (DECLARED.replace("vLLM 0.35", " "), "runner"),
        (DECLARED + "[sampling]\ntemprature = 0", "temprature"),
        (DECLARED + "[sampling]\nmax_tokens = 0", "max_tokens"),
        (DECLARED + "[prices]\ninput = nan\noutput = 1", "input"),
        (DECLARED + 'api_key = "sk-planted"', "api_key"),
        (DECLARED + 'api_key_env = "sk-planted"', "api_key_env"),
        (DECLARED + '[sampling.extra.headers]\nx-api-key = "sk-planted"', "like a credential"),
        (DECLARED + 'base_url = "host/sk-planted"', "base URL"),
    ],
)
def test_a_faulty_config_is_refused_by_file_and_field(tmp_path, text, cause):
    (tmp_path / "model.toml").write_text(text)
    with pytest.raises(InputError, match=f"model.toml: .*{cause}") as refusal:
        read_config(tmp_path / "model.toml")
    assert "sk-planted" not in str(refusal.value)


@pytest.mark.parametrize(
    ("url", "stored"),
    [
        ("http://127.0.0.1:1/v1/", "http://127.0.0.1:1/v1"),
        ("https://me:planted@127.0.0.1/v1", "https://***@127.0.0.1/v1"),
        ("https://127.0.0.1/?api-version=1&k=planted", "https://127.0.0.1?api-version=1&k=***"),
        ("https://127.0.0.1/sk-planted/v1#planted", "https://127.0.0.1/***/v1"),
        ("https://127.0.0.1/my-planted-key/v1", "https://127.0.0.1/***/v1"),
        ("https://127.0.0.1/Zq7planted3kW/v1beta", "https://127.0.0.1/***/v1beta"),
        ("https://127.0.0.1/planted0123456789abcdef/v1", "https://127.0.0.1/***/v1"),
    ],
)
def test_no_copy_of_a_config_holds_a_credential_from_its_url(url, stored):
    config = model_config("openai/m", base_url=url)
    assert config.base_url == stored
    assert "planted" not in f"{config} {vars(config)} {pickle.dumps(config)}"
    assert b"planted" not in msgspec.json.encode(config)


@pytest.mark.parametrize(
    ("host", "url"),
    [("127.0.0.1", "http://127.0.0.1:11434"), ("127.0.0.1:9", "http://127.0.0.1:9")],
)
def test_the_providers_usual_variable_is_recorded(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert model_config("ollama/qwen3:8b").base_url == url


def test_flags_that_a_config_would_override_are_refused(tmp_path):
    with pytest.raises(InputError, match="in the config"):
        model_config(config=tmp_path / "a.toml", sampling=Sampling(temperature=1))


@pytest.mark.parametrize("name", ["gpt-4o", "nobody/model", "openai/"])
def test_a_model_without_a_known_provider_lists_the_providers(name):
    with pytest.raises(InputError, match=r"PROVIDER/NAME.*anthropic"):
        model_config(name)
