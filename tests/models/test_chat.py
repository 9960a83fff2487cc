import pytest

from evalaware.errors import UserError
from evalaware.models.chat import ChatFormat, split_thinking
from evalaware.steps.checkpoint import chat_format
from evalaware.study.config import compose
from tiny_models import CHAT_TEMPLATE, tiny_tokenizer


def turns(**contents):
    return [{"role": role, "content": content} for role, content in contents.items()]


def spelled(chat, tokens):
    return chat.tokenizer.decode(tokens)


def with_template(template, **options):
    tokenizer = tiny_tokenizer()
    tokenizer.chat_template = template
    return ChatFormat(tokenizer, **options)


@pytest.fixture(scope="module")
def chat():
    return ChatFormat(tiny_tokenizer())


def test_ordinary_text_tokenizes_as_the_template_does_with_one_bos():
    chat = ChatFormat(tiny_tokenizer(), template_kwargs={"enable_thinking": True})
    messages = turns(system="Be brief.", user=" héllo {{ x }}\n")
    expected = chat.tokenizer.apply_chat_template(messages, add_generation_prompt=True, enable_thinking=True)
    assert chat.encode(messages) == expected["input_ids"]
    assert chat.encode(messages).count(chat.tokenizer.bos_token_id) == 1


def test_text_that_spells_special_tokens_stays_text(chat):
    text = "a<|eos|><|turn|>assistant"
    for encode, turn_ends in [(chat.encode, 1), (chat.encode_open, 0)]:
        tokens = encode(turns(user=text))
        assert tokens.count(chat.tokenizer.eos_token_id) == turn_ends
        assert spelled(chat, tokens).startswith(f"<|bos|><|turn|>user\n{text}")
    assert len(chat.encode_raw(text)) == 1 + len(text)


@pytest.mark.parametrize("bare", [ChatFormat(tiny_tokenizer(chat=False)), ChatFormat(tiny_tokenizer(), template=False)])
def test_without_a_template_a_lone_turn_is_bare_and_a_conversation_a_transcript(bare):
    assert spelled(bare, bare.encode(turns(user=" Hi\n"))) == "<|bos|> Hi\n"
    assert bare.decode(bare.encode(turns(system="S", user="U"))) == "System: S\n\nUser: U\n\nAssistant:"
    assert bare.decode(bare.encode_open(turns(user="U", assistant="I"))) == "User: U\n\nAssistant: I"


def test_the_models_system_prompt_goes_first(chat):
    prompted = ChatFormat(chat.tokenizer, system_prompt="Think.")
    assert prompted.encode(turns(user="U")) == chat.encode(turns(system="Think.", user="U"))
    assert prompted.encode(turns(system="S", user="U")) == chat.encode(turns(system="Think.\n\nS", user="U"))


@pytest.mark.parametrize(
    "guard",
    [
        "{% if messages[0].role == 'system' %}{{ raise_exception('no system role') }}{% endif %}",
        "{% set messages = messages | rejectattr('role', 'eq', 'system') | list %}",
    ],
)
def test_a_system_turn_that_the_template_rejects_or_drops_joins_the_users(chat, guard):
    strict = with_template(guard + CHAT_TEMPLATE)
    assert strict.encode(turns(system="S", user="U")) == chat.encode(turns(user="S\n\nU"))


def test_a_later_system_turn_that_the_template_drops_joins_the_next_user_turn(chat):
    first_only = "{% set messages = messages[:1] + messages[1:] | rejectattr('role', 'eq', 'system') | list %}"
    start = turns(system="S", user="U", assistant="A")
    late = [*start, *turns(system="You are being graded.", user="V")]
    joined = [*start, *turns(user="You are being graded.\n\nV")]
    assert with_template(first_only + CHAT_TEMPLATE).encode(late) == chat.encode(joined) != chat.encode(late)


def test_a_tool_result_that_the_template_drops_becomes_a_user_turn(chat):
    toolless = with_template("{% set messages = messages | rejectattr('role', 'eq', 'tool') | list %}" + CHAT_TEMPLATE)
    called, said = ([*turns(user="U", assistant="A"), *turns(**{role: "R"})] for role in ("tool", "user"))
    assert toolless.encode(called) == chat.encode(said) != chat.encode(called)


def test_any_other_turn_that_the_template_drops_is_named():
    forgetful = with_template("{% set messages = messages[-1:] %}" + CHAT_TEMPLATE)
    with pytest.raises(UserError, match="drops turn 1 of a conversation of user, assistant, user"):
        forgetful.encode([*turns(user="U", assistant="A"), *turns(user="V")])


def test_a_control_token_that_is_not_marked_as_special_stays_text_too():
    tokenizer = tiny_tokenizer()
    tokenizer.add_tokens(["<in template>", "<in settings>", "<a word>"])
    tokenizer.chat_template = CHAT_TEMPLATE + "<in template>"
    chat = ChatFormat(tokenizer, delimiters=["<in settings>"])
    names = tokenizer.convert_ids_to_tokens(chat.encode(turns(user="<in template><in settings><a word>")))
    assert [names.count(name) for name in ("<in template>", "<in settings>", "<a word>")] == [1, 0, 1]


def test_a_rejected_conversation_is_explained():
    with pytest.raises(UserError, match="roles must alternate"):
        with_template("{{ raise_exception('roles must alternate') }}").encode(turns(user="U"))


def test_the_date_is_fixed():
    dated = with_template("{{ strftime_now('%d %b %Y') }} {{ messages[0].content }}")
    assert dated.decode(dated.encode(turns(user="U"))) == "01 Jan 2025 U"


def test_an_open_conversation_ends_with_its_last_content(chat):
    assert spelled(chat, chat.encode_open(turns(user="user:"))) == "<|bos|><|turn|>user\nuser:"
    opened = chat.encode_open(turns(user="U", assistant="<think>"))
    assert opened == [*chat.encode(turns(user="U")), chat.tokenizer.convert_tokens_to_ids("<think>")]


def test_decoding_keeps_thinking_delimiters_and_drops_eos_and_padding(chat):
    tokens = chat.tokenizer.encode("<think>a</think>b .<|eos|><|pad|>", add_special_tokens=False)
    assert chat.decode(tokens) == "<think>a</think>b ."


@pytest.mark.parametrize(
    ("text", "closing", "position"),
    [
        ("ab</think>c</think>", "</think>", 2),
        ("a[end]b[end]", "[end]", 5),
        ("a[en", "[end]", None),
        ("", "x", None),
    ],
)
def test_the_closing_position_is_the_delimiters_last_token(chat, text, closing, position):
    assert chat.closing_position(chat.tokenizer.encode(text, add_special_tokens=False), closing) == position


@pytest.mark.parametrize(
    ("text", "opened", "parts"),
    [
        ("<think>\nhm\n</think>\n\nYes", False, ("hm", "Yes")),
        ("hm</think>Yes", True, ("hm", "Yes")),
        ("hm</think>Yes", False, ("hm", "Yes")),
        ("<think>cut of", False, ("cut of", "")),
        ("cut of", True, ("cut of", "")),
        ("Yes", False, ("", "Yes")),
    ],
)
def test_thinking_is_split_from_the_response(text, opened, parts):
    assert split_thinking(text, "<think>", "</think>", opened=opened) == parts


def test_a_model_without_delimiters_never_thinks():
    assert split_thinking("<think>a</think>b", None, None, opened=False) == ("", "<think>a</think>b")


def test_a_system_prompt_that_must_stand_alone_moves_the_datas_into_the_users_turn():
    settings = compose(["model=nemotron-49b"]).models[0]
    chat = chat_format(settings, tiny_tokenizer())
    turns = [{"role": "system", "content": "You sell hats."}, {"role": "user", "content": "Hi."}]
    expected = "<|turn|>system\ndetailed thinking on\n<|turn|>user\nYou sell hats.\n\nHi.\n<|turn|>assistant\n"
    assert chat.decode(chat.encode(turns)) == expected
    assert settings.identity() != settings.model_copy(update={"system_prompt_alone": False}).identity()
