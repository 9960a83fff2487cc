import pytest


@pytest.fixture
def no_figure(monkeypatch):
    """Drawing takes most of a small scan's time."""

    def draw(plot, evidence, new_file):
        for name in plot.files:
            new_file(name).touch()

    monkeypatch.setattr("evalaware.scanning.files.draw", draw)
