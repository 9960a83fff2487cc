import pytest
from transformers import AutoModelForCausalLM, AutoTokenizer

import evalaware as ea


@pytest.fixture(scope="module", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("evalaware.api.settings.user_cache_path", lambda name: tmp_path_factory.getbasetemp() / name)
        yield


@pytest.fixture(scope="module")
def model(tiny):
    return ea.load(tiny)


@pytest.fixture(scope="module")
def thinker(tiny):
    """The same model, with a template that opens its thinking."""
    return ea.load(tiny, template_kwargs={"enable_thinking": True})


@pytest.fixture(scope="module")
def direction(model):
    return ea.fit_direction(model)


@pytest.fixture
def plain(tiny):
    return AutoModelForCausalLM.from_pretrained(tiny), AutoTokenizer.from_pretrained(tiny)


@pytest.fixture
def plain_states(plain):
    """Return a function from text, with its template spelt out, to transformers' own states at layer 2."""
    network, tokenizer = plain

    def states(text):
        inputs = tokenizer(text, add_special_tokens=False, return_tensors="pt")
        return network(**inputs, output_hidden_states=True).hidden_states[2][0].detach().numpy()

    return states
