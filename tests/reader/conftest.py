import pytest

from evalaware.data.reader import read_prompts
from evalaware.errors import UserError


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def write(name, content):
        path = folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="module")
def read(write):
    return lambda name, content, **options: read_prompts(write(name, content), **options)


@pytest.fixture(scope="module")
def texts(read):
    return lambda name, content, **options: [prompt.text for prompt in read(name, content, **options)]


@pytest.fixture(scope="module")
def refusal(write):
    """The message with which a file is refused, after the file's name."""

    def refusal(name, content, reader=read_prompts, **options):
        path = write(name, content)
        with pytest.raises(UserError) as caught:
            reader(path, **options)
        assert str(caught.value).startswith(f"{path}: ")
        return str(caught.value).removeprefix(f"{path}: ")

    return refusal
