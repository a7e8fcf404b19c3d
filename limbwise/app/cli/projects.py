"""Commands on a project's many videos, and for working as a team."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from limbwise.annotation import conflicts
from limbwise.annotation.store.project import Project
from limbwise.annotation.video.source import open_source
from limbwise.app.cli.arguments import model_for
from limbwise.app.cli.opening import existing, to_edit
from limbwise.app.cli.options import DeviceOption, ProjectArgument, ProjectModelOption, VideosOption
from limbwise.app.cli.terminal import run, say
from limbwise.app.jobs import folders, overnight, teamwork
from limbwise.app.jobs.export import chosen_videos
from limbwise.app.jobs.messages import Choice, Compare, Device, HandOut, Quality, Refresh, Relink, Target
from limbwise.app.jobs.recorder import recorded
from limbwise.app.jobs.relink import relink as relink_job
from limbwise.app.jobs.scene_cuts import ensure_cuts_stored
from limbwise.errors import LimbwiseError
from limbwise.progress import counted


def add(project: ProjectArgument, path: Annotated[Path, typer.Argument(help="A video, or a folder of them.")]) -> None:
    """Add videos to a project, which is made if it is new."""
    opened = run(folders.open_folder(path)) if path.is_dir() else folders.Opened([run(open_source(path))])
    for message in opened.refused:
        say(f"Skipped {message}")
    if not opened.sources:
        raise LimbwiseError(f"{path}: none of its videos can be read.")
    with to_edit(project) as store, store.transaction():
        added = {store.videos.add(source) for source in opened.sources}
    say(f"Added {counted(len(added), 'video')} to {project}.")


def propose(
    project: ProjectArgument,
    model: ProjectModelOption = None,
    quality: Annotated[Quality, typer.Option(help="As for 'annotate'.")] = Quality.FAST,
    device: DeviceOption = Device.AUTO,
) -> None:
    """Track everyone in each video that has not been done yet. Run it again to go on after a stop."""
    with existing(project) as store:
        from limbwise.app.jobs.toolbox import Toolbox
        from limbwise.app.jobs.track import track_people

        toolbox, choice, failed = Toolbox(device), Choice(model_for(store, model), quality=quality, device=device), []
        videos = overnight.waiting(store)
        if videos:
            run(toolbox.load(choice))
        for count, video in enumerate(videos, 1):
            say(f"{count} of {len(videos)}: {video.name}")
            try:
                run(ensure_cuts_stored(store, video.id))
                for request in overnight.requests(store, video, choice):
                    run(recorded(track_people(request, toolbox), store, video.id, "Track everyone"))
                    overnight.note_done(store, request)
            except LimbwiseError as error:
                say(str(error))
                failed.append(video.name)
            overnight.note_progress(store, video)
    if failed:
        raise LimbwiseError(f"{project}: the others are done, but not {', '.join(failed)}.")
    say(f"Proposed for {counted(len(videos), 'video')}.")


def refresh(
    project: ProjectArgument,
    video: VideosOption = None,
    model: ProjectModelOption = None,
    device: DeviceOption = Device.AUTO,
) -> None:
    """Propose keypoints afresh in the masks and boxes that are there. No label changes."""
    with existing(project) as store:
        videos, choice, count = chosen_videos(store, video or ()), Choice(model_for(store, model), device=device), 0
        from limbwise.app.jobs.refresh import refresh as refresh_job
        from limbwise.app.jobs.toolbox import Toolbox

        toolbox = Toolbox(device)
        for one in (one for one in videos if store.kept_frames(one, proposals=True)):
            job = refresh_job(Refresh(Target(project, one.id, choice)), toolbox)
            count += run(recorded(job, store, one.id, "Refresh proposals"))
    say(f"Refreshed {counted(count, 'pose')}.")


def clear(project: ProjectArgument, video: Annotated[str, typer.Argument(help="The video's name.")]) -> None:
    """Drop one video's proposals. No label changes, and Undo in the window brings them back."""
    with existing(project) as store:
        if len(videos := chosen_videos(store, [video])) > 1:
            raise LimbwiseError(
                f"{project}: has {len(videos)} videos called {video}. Clear the right one in the window."
            )
        store.track_edits.clear_proposals(videos[0].id)
        overnight.note_progress(store, videos[0])
    say(f"Cleared the proposals of {video}.")


def relink(
    project: ProjectArgument,
    folder: Annotated[Path, typer.Argument(help="Where the videos are now.")],
    video: Annotated[
        str | None, typer.Option(metavar="NAME", help="Link this video there, in place of where it is now.")
    ] = None,
) -> None:
    """Find a project's moved videos anywhere within a folder."""
    with existing(project) as store:
        named = [one for one in store.videos.all() if video in (one.name, one.uuid)]
        if video is not None and not named:
            raise LimbwiseError(f"{project}: has no video called {video}.")
        if len(named) > 1:
            choices = ", ".join(f"{one.uuid} ({store.videos.places(one.id)[-1].path})" for one in named)
            raise LimbwiseError(f"{project}: has {len(named)} videos called {video}. Give one's UUID: {choices}.")
        result = run(relink_job(Relink(project, folder, named[0].id if named else None)))
        if named and result.missing:
            raise LimbwiseError(f"{folder}: does not hold what {video} was labelled on.")
        say(result.record(store))
    for unclear, paths in result.ambiguous.items():
        typer.echo("\n".join(f"{unclear.name}\t{path}" for path in paths))
    if result.ambiguous:
        raise LimbwiseError(
            f"{folder}: only you can say which pictures belong to {counted(len(result.ambiguous), 'video')}. "
            "Link each with 'limbwise relink PROJECT ITS-FOLDER --video NAME'."
        )


def handout(
    project: ProjectArgument,
    out: Annotated[Path, typer.Argument(help="The new project's folder.")],
    video: Annotated[list[str], typer.Option(metavar="NAME", help="A video to hand out. Give it once for each.")],
) -> None:
    """Make a project of some videos, for a colleague to label or review."""
    with Project(project) as store:
        chosen = tuple(one.id for one in chosen_videos(store, video))
    run(teamwork.hand_out(HandOut(project, out, chosen)))
    say(f"Handed out {counted(len(chosen), 'video')} as {out}. The video files themselves are not in it.")


def merge(
    project: ProjectArgument,
    other: Annotated[Path, typer.Argument(help="The project to bring in. It is not changed.")],
    settle: Annotated[
        Literal["ours", "theirs"] | None, typer.Option("--conflicts", help="Settle every conflict this way.")
    ] = None,
) -> None:
    """Bring a colleague's work in. If there are conflicts, list them, and change nothing unless told how."""
    with existing(project) as store:
        plan = run(teamwork.compare(Compare(project, other)))
        for one in plan.conflicts:
            ours, theirs = (conflicts.version(one, rows) for rows in (one.ours, one.theirs))
            typer.echo(f"{conflicts.subject(one)}\tours: {ours}\ttheirs: {theirs}")
        if plan.conflicts and not settle:
            raise LimbwiseError(
                f"{other}: {counted(len(plan.conflicts), 'conflict')}, so nothing was merged. "
                "Settle each in the window, or all with --conflicts ours or theirs."
            )
        store.team.apply(plan, dict.fromkeys(plan.conflicts, settle == "theirs"))
        for video in store.videos.all():
            overnight.note_progress(store, video)
    say(plan.summary())
