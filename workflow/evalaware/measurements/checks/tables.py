"""The tables of replies to label, and of the errors that the labels show."""

from evalaware.store.tables import Estimated, Table

# A row asks whether the model does `reading` in `text`. It shows no score, and the rows are in random order.
TO_LABEL = Table("to_label", display="none", quotes_text=True, id=str, reading=str, question=str, text=str, kind=str)
READING_ERRORS = Table(
    "reading_errors",
    display="open",
    needs="labels of its replies, in behaviour.labels.path",
    reading=str,
    replies=int,
    labelled=int,
    true=int,
    missed=int,
    wrongly_counted=int,
    agreement=Estimated,
)
