"""A source → its pool of prompts."""

from pathlib import Path

from evalaware.config.data import Files
from evalaware.data.files import read_cued, read_files
from evalaware.data.hub import read_hub
from evalaware.data.pool import as_given, make_pool
from evalaware.data.reader import read_prompts
from evalaware.errors import UserError
from evalaware.judges.degeneracy import defect
from evalaware.stages.work import Work
from evalaware.store.keys import file_hash


def prompts(work: Work) -> None:
    where = work.task.where
    source, paths = where.get("source"), [Path(path) for path in where["paths"]]
    for path, content in zip(paths, work.spec["content"], strict=False):
        if not path.is_file() or file_hash(path) != content:
            raise UserError(f"{path} changed after the run began. Run the same command again.")
    if source is None:
        read = read_cued(*paths) if where["name"] == "cued" else read_prompts(*paths)
    elif isinstance(source, Files):
        read = read_files(paths, source, f"data.sources.{where['name']}")
    else:
        commit = None if Path(source.dataset).is_dir() else work.spec["content"][0]
        read = read_hub(source.model_copy(update={"revision": commit}), *work.spec["language"])
    arrange = as_given if work.spec.get("as_given") else make_pool
    work.out.write_tables(prompts=arrange(read[work.spec["skip"] :]))


def given(work: Work) -> None:
    """A file's own responses, in the form of generations, for a judge."""
    pool = work.prompts()
    defects = [defect(text) or "" for text in pool["response"]]
    work.out.write_tables(generations=pool[["id"]].assign(question=pool["text"], text=pool["response"], defect=defects))
