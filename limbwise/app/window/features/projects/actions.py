"""The File and Videos menus."""

from PySide6.QtWidgets import QMainWindow

from limbwise.app.window.collection import Collection
from limbwise.app.window.documents import Documents
from limbwise.app.window.importing import Importing
from limbwise.app.window.menus.entry import Entry, Menu
from limbwise.app.window.publishing import Publishing
from limbwise.app.window.safekeeping import Safekeeping
from limbwise.app.window.session import Session


def file_menu(
    window: QMainWindow,
    session: Session,
    documents: Documents,
    importing: Importing,
    publishing: Publishing,
    safekeeping: Safekeeping,
) -> Menu:
    def has_video() -> object:
        return session.video

    return [
        Entry("open", "Open video…", documents.ask_for_videos, short="Open video"),
        Entry("open_folder", "Add a folder of videos…", documents.ask_for_folder, short="Add a folder"),
        Entry("open_images", "Open folder of images…", documents.ask_for_images, short="Open folder of images"),
        Entry("open_sample", "Open the sample", documents.open_sample),
        None,
        Entry("new_project", "New project…", documents.ask_for_new_project),
        Entry("open_project", "Open project…", documents.ask_for_project),
        Entry("show_project", "Show project folder", documents.show_project_folder, lambda: session.project),
        Entry("save", "Save", lambda: session.told.emit("Every edit is saved as you make it.", False), has_video),
        None,
        Entry("import", "Import labels or results…", importing.ask_for_file, short="Import labels"),
        Entry("import_folder", "Import a folder of labels…", importing.ask_for_folder),
        None,
        Entry("export_labels", "Export labels as COCO…", lambda: publishing.ask_for_coco(False), has_video),
        Entry("export_all", "Export labels and proposals as COCO…", lambda: publishing.ask_for_coco(True), has_video),
        Entry("export_other", "Export in any format…", publishing.ask_for_export, has_video),
        Entry("dataset", "Data set figures and releases…", publishing.show_dataset, has_video),
        None,
        Entry("back_up", "Back up now", safekeeping.back_up, lambda: session.project),
        Entry("copy_project", "Copy the project to…", documents.ask_to_copy, lambda: session.project),
        Entry("check", "Check the project", safekeeping.check, lambda: safekeeping.folder),
        Entry("restore", "Restore a backup…", safekeeping.ask_to_restore, lambda: safekeeping.folder),
        Entry("erase", "Erase a person for good…", safekeeping.ask_to_erase, lambda: session.project),
        None,
        Entry("quit", "Quit", window.close),
    ]


def videos_menu(session: Session, collection: Collection, documents: Documents) -> Menu:
    def has_video() -> object:
        return session.video

    def has_range() -> object:
        return session.span

    return [
        Entry("next_video", "Next video", lambda: collection.step(1), has_video),
        Entry("previous_video", "Previous video", lambda: collection.step(-1), has_video),
        Entry("choose_video", "Go to video…", collection.ask_for_video, has_video),
        None,
        Entry(
            "propose_all",
            "Track everyone in all videos",
            collection.propose_all,
            has_video,
            short="Track all videos",
            tip="One after another, such as overnight. Those already done are skipped",
        ),
        Entry("relink", "Find moved videos in a folder…", documents.relinking.ask_for_folder, has_video),
        Entry("change_link", "Change where this video is…", documents.relinking.ask_to_change_link, has_video),
        None,
        Entry("video_details", "Source, date, licence or exclusion…", collection.ask_for_details, has_video),
        Entry(
            "keep_range",
            "Keep the range",
            collection.keep_range,
            has_range,
            tip="Once a range is kept, exports take only kept frames",
        ),
        Entry("drop_range", "Leave the range out", collection.drop_range, has_range),
        Entry("keep_all", "Keep the whole video", collection.keep_all, has_video),
        Entry("remove_video", "Remove video from project", collection.remove_video, has_video),
    ]
