"""What a new audit takes over from the one that its folder holds, so that no reply is wasted."""

from pathlib import Path

from namesake.audit.design.design import Design
from namesake.audit.design.sampling import StoredSample
from namesake.audit.options import AuditOptions
from namesake.audit.store.design import DESIGN_FILE, load_design
from namesake.audit.store.folder import has_work
from namesake.audit.store.record import is_foreign, read_record
from namesake.errors import InputError
from namesake.settings import block_count


def stored_sample(options: AuditOptions) -> StoredSample | None:
    """Return the sample of the audit in the output folder, unless that is to be replaced."""
    out = options.out
    if options.overwrite or not (out.is_dir() and has_work(out) and (record := read_record(out))):
        return None
    sample = StoredSample(record["arguments"].get("share") or 1, added={})
    if not (design := stored_design(out)):
        return sample
    # A look may lack some templates and names, and so does not tell which ones are new.
    if not options.reuse_replies or design.stopped_early:
        return sample._replace(added=design.added)
    members = {"templates": set(design.index_of), "names": set(design.names["name"])}
    return sample._replace(added=design.added, members=members)


def is_enlargement(design: Design, share: float, out: Path) -> bool:
    """Return whether the design has all that the audit in this folder has, and more."""
    if not ((stored := stored_design(out)) and (record := read_record(out))):
        return False
    if design.seed != stored.seed or not design.holds(stored):
        return False
    if block_count(share) < block_count(record["arguments"].get("share") or 1):
        return True
    sizes = ((len(each.templates), len(each.names)) for each in (design, stored))
    return not stored.stopped_early and len(set(sizes)) > 1


def stored_design(out: Path) -> Design | None:
    """Return None if the folder has no whole design. Claiming the folder deals with a bad one."""
    if not (path := out / DESIGN_FILE).is_file() or is_foreign(path, "design"):
        return None
    try:
        return load_design(path)
    except InputError:
        return None
