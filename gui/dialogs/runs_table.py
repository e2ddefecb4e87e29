"""One table of algorithm × color space × K, judged in every way."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QFormLayout, QSpinBox, QWidget

from core.clustering.settings import MAX_K, SHORT_TITLES, STARTS
from core.evaluation.experiments import COMPARED_ALGORITHMS
from core.evaluation.grid import grid_runs
from core.export.run_table import run_columns, run_row
from core.export.tables import Row, write_table
from core.features.color_spaces import SPACES
from gui.commands.context import Context
from gui.dialogs.base import WorkDialog
from gui.state.jobs import Job
from gui.widgets.basic import button, column, having, label, row
from gui.widgets.prompts import pick_new_file
from gui.widgets.tables import TABLE_KINDS, TextTable

_TITLES = {
    **SHORT_TITLES,
    **{name: space.title for name, space in SPACES.items()},
    "space": "Color space",
    "error_share": "Error / σ²",
    "silhouette_squared": "Squared\nsilhouette",
    "iou": "IoU",
    "adjusted_rand": "Adjusted\nRand",
    "variation_of_information": "Variation of\ninformation",
}


class RunsTableDialog(WorkDialog):
    def __init__(self, parent: QWidget, context: Context) -> None:
        super().__init__(parent, context, "Table of Runs")
        assert context.document.result
        self._result = result = context.document.result
        settings = result.analysis.project.settings
        self.algorithms = _boxes(
            {name: _TITLES[name] for name in COMPARED_ALGORITHMS}, COMPARED_ALGORITHMS
        )
        self.spaces = _boxes({name: _TITLES[name] for name in SPACES}, [settings.space])
        self.low, self.high = (
            having(QSpinBox(), minimum=1, maximum=MAX_K, value=k, minimumWidth=60)
            for k in (max(settings.k - 1, min(settings.k, 2)), settings.k + 1)
        )
        self.start = button("Run all", "Run every combination", self.fill, primary=True)
        form = QFormLayout()
        form.addRow("Algorithms", row(*self.algorithms.values(), None, spacing=14))
        if not result.analysis.channels:
            form.addRow("Color spaces", row(*self.spaces.values(), None, spacing=14))
        form.addRow("K from", row(self.low, label("to"), self.high, self.start, None))
        self.table = TextTable(_TITLES, sortable=True)
        self.table.cellDoubleClicked.connect(lambda index, _: self._adopt(self.table.row_at(index)))
        start = STARTS.get(settings.start, "By hand, at its own K, and otherwise k-means++")
        scores = "" if result.truths else " Open masks to get scores too."
        note = label(
            f"Start: {start}. Click a heading to sort, and double-click a row to use it.{scores}",
            "faint",
            wrap=True,
        )
        self.save = button("Save…", "As a workbook or as CSV", self._ask_to_save)
        ending = row(
            note,
            button("Copy", "Copy the table", self.table.copy),
            self.save,
            button("Close", "Close (Esc)", self.reject),
        )
        ending.setStretch(0, 1)
        self.setLayout(column(form, self.table, ending, spacing=10, margin=12, grow=self.table))
        self.resize(1280 if result.truths else 860, 560)
        self.fill()

    def fill(self) -> None:
        algorithms, spaces = (
            [name for name, box in boxes.items() if box.isChecked()]
            for boxes in (self.algorithms, self.spaces)
        )
        low, high = sorted((self.low.value(), self.high.value()))
        analysis, truths = self._result.analysis, self._result.truths

        def work(send: Callable[[Row], None]) -> None:
            for one in grid_runs(analysis, algorithms, spaces, range(low, high + 1), truths):
                send(run_row(one))

        self.table.set_rows([run_columns(bool(truths))])
        self.submit(
            self.context.workers.background,
            Job("runs", "Running the table", work, each=self.table.add_row),
        )

    def _adopt(self, chosen: Row) -> None:
        document, (algorithm, space, k) = self.context.document, chosen[:3]
        assert isinstance(k, int)
        settings = replace(document.settings.with_k(k), algorithm=str(algorithm))
        document.change(replace(settings, space=str(space)) if space in SPACES else settings)

    def _ask_to_save(self) -> None:
        if path := pick_new_file(self, "Save the Table", "compare", TABLE_KINDS):
            rows = list(self.table.rows)
            self.context.save_file(path, lambda partial: write_table(partial, rows))


def _boxes(titles: Mapping[str, str], ticked: Collection[str]) -> dict[str, QCheckBox]:
    return {
        name: having(QCheckBox(title), checked=name in ticked) for name, title in titles.items()
    }
