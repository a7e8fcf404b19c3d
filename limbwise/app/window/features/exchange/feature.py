"""Plug importing and exporting into the window."""

from limbwise.app.window.features.exchange.actions import ExchangeActions
from limbwise.app.window.features.exchange.export_controller import ExportController
from limbwise.app.window.features.exchange.import_controller import SUFFIXES, ImportController
from limbwise.app.window.shell.context import AppContext
from limbwise.app.window.widgets.action_button import ActionButton


class ExchangeFeature:
    """Adds importing, by menu or by dropping a file, and exporting."""

    def __init__(self, app: AppContext) -> None:
        self.imports = ImportController(app)
        self.exports = ExportController(app)
        actions = ExchangeActions(app, self.imports, self.exports)
        for suffix in SUFFIXES:
            app.slots.openers[suffix] = self.imports.read
        app.slots.welcome_open.append(ActionButton(actions.import_file, icon="open"))
        app.slots.export_labels += actions.exports
        app.slots.export_dataset.append(actions.dataset)
