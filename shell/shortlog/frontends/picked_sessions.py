"""Picking sessions as the flags ask, and saying on stderr what the user might not expect of the pick."""

import argparse
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from shortlog import disk
from shortlog.screen.printing import warn, when
from shortlog.session.picking import PickedSessions, SessionPicker
from shortlog.session.saved import Needs, SavedSession
from shortlog_core.errors import UserError
from shortlog_core.session.choosing import FoundSession, start_of


def picker_of(args: argparse.Namespace, here: str) -> SessionPicker:
    since = 0.0 if args.since is None else start_of(args.since, datetime.now()).timestamp()
    return SessionPicker(here, disk.data_folder(), args.peer, since, args.all_projects)  # `peer` is --from


def one_to_read(picker: SessionPicker, name: str) -> PickedSessions:
    if name:
        return picker.named(name)
    picked = picker.latest()
    session = picked.sessions[0]
    is_expected_agent = session.ours or session.agent == picker.agent
    if not is_expected_agent or picked.folder != picker.here:
        warn(f"This is {_described(session, picker)}.")
    _tell_of_newer(picked)
    return picked


def one_to_change(picker: SessionPicker, name: str) -> PickedSessions:
    """The session is always named, unless it is this folder's latest of our own and no other agent's is newer."""
    picked = picker.named(name) if name else picker.latest()
    if not _is_the_obvious_one(picked.sessions[0], picker):
        warn(f"This is {_described(picked.sessions[0], picker)}.")
    _tell_of_newer(picked)
    return picked


def several_to_read(picker: SessionPicker, name: str) -> PickedSessions:
    if name:
        return picker.named(name)
    picked = picker.several()
    if picked.folder != picker.here:
        warn(f"These are the sessions of {picked.folder}.")
    if picked.newer:
        warn(f"{picked.newer.agent} has a newer session. To include every agent's, add --from all.")
    return picked


def _is_the_obvious_one(session: FoundSession, picker: SessionPicker) -> bool:
    if session.ours and session.folder == picker.here:
        with suppress(UserError):  # it was named by its file, and the folder has none
            usual = SessionPicker(picker.here, picker.data).latest()
            return usual.newer is None and usual.sessions[0].path == session.path
    return False


def _tell_of_newer(picked: PickedSessions) -> None:
    if picked.newer:
        warn(f"{picked.newer.agent} has a newer session. For that one, add --from {picked.newer.agent}.")


def _described(session: FoundSession, picker: SessionPicker) -> str:
    session_id = SavedSession(Path(session.path), session.folder, picker.data, Needs()).id
    described = f"{session.agent}'s session {session_id}, of {when(session.modified)}"
    return described if session.folder == picker.here else f"{described}, in {session.folder}"
