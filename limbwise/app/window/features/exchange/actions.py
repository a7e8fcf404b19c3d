"""The actions that import and export labels."""

from functools import partial

from limbwise.app.window.features.exchange.export_controller import ExportController
from limbwise.app.window.features.exchange.import_controller import ImportController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.shell.menus import SEPARATOR, Section


class ExchangeActions:
    """Holds the actions that the welcome page and the toolbar's Export menu show."""

    def __init__(self, app: AppContext, imports: ImportController, exports: ExportController) -> None:
        add = app.actions.add
        add_export = partial(add, enabled=app.has_video)
        self.import_file = add("import", "Import labels or results…", imports.ask_for_file, short="Import labels")
        self.exports = [
            add_export("export_labels", "Export labels as COCO…", lambda: exports.ask_for_coco(proposals=False)),
            add_export(
                "export_all", "Export labels and proposals as COCO…", lambda: exports.ask_for_coco(proposals=True)
            ),
            add_export("export_other", "Export in any format…", exports.ask_for_export),
        ]
        self.dataset = add_export("dataset", "Data set figures and releases…", exports.show_dataset)
        app.menus.add(
            Section.IMPORT_EXPORT,
            self.import_file,
            add("import_folder", "Import a folder of labels…", imports.ask_for_folder),
            SEPARATOR,
            *self.exports,
            self.dataset,
        )
