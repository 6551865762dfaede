"""`foundyou status`."""

from foundyou_cli.commands.options import Device, Json, LibraryFolder
from foundyou_cli.views.lines import print_json
from foundyou_cli.views.text import counted, printable, shell_path


def status(json: Json = False, library: LibraryFolder = None, device: Device = "auto") -> None:
    """Show what is indexed, what failed and why, and the space used.

    \b
    Example:
      foundyou status --json
    """
    from foundyou_cli.api import Library

    with Library(library, device=device) as opened:
        state, folder, chosen = opened.status(), opened.folder, opened.models.device
    if json:
        print_json(
            {
                "photos": state.photos,
                "videos": state.videos,
                "roots": [root.path for root in state.roots],
                "excludes": [
                    {"root": root.path, "glob": glob} for root in state.roots for glob in root.excludes
                ],
                "failed": len(state.failures),
                "bytes": state.bytes,
                "device": chosen,
                "deep": state.deep,
                "pending": state.pending,
                "missing": state.missing,
                "offline": [root.path for root in state.roots if not root.online],
                "failures": [{"path": each.path, "reason": each.reason} for each in state.failures],
                "library": folder,
            }
        )
        return
    rows = [
        ("Library", shell_path(folder)),
        ("Space", f"{state.bytes / 1e6:,.1f} MB, of which {state.cache_bytes / 1e6:,.1f} MB is cache"),
        ("Device", chosen),
        ("Photos", f"{state.photos - state.videos:,}, of which {state.deep:,} are indexed deep"),
        ("Videos", f"{state.videos:,}"),
    ]
    if state.pending:
        rows.append(("Waiting", f"{counted(state.pending, 'photo')}: run `foundyou index` to go on"))
    if state.missing:
        rows.append(
            ("Gone", f"{counted(state.missing, 'photo')}: `foundyou forget --missing` removes their traces")
        )
    for root in state.roots:
        facts = [counted(root.files, "file"), *([] if root.online else ["unplugged or empty"])]
        rows.append(("Folder", f"{shell_path(root.path)} ({', '.join(facts)})"))
        rows += [("", f"without {glob}") for glob in root.excludes]
    rows += [("Left out", f"{shell_path(folder)}, which was forgotten") for folder in state.forgotten]
    if not state.roots:
        rows.append(("Folder", "none yet: run `foundyou index ~/Pictures`"))
    rows += [("Failed", f"{shell_path(each.path)}: {each.reason}") for each in state.failures]
    for label, value in rows:
        print(f"{label:8} {printable(value)}")
