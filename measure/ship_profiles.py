"""Make the default model's newest profile of each method, in CASSRTL_HOME, the one that ships.

python measure/ship_profiles.py
"""

import json
import shutil
from dataclasses import replace

from cass_agent.profiles import SHIPPED, Profiles
from cassrtl import places
from cassrtl.config import DEFAULT_MODEL

if __name__ == "__main__":
    profiles = Profiles(places.home())
    # A refit's profiles hold something of the user's specs, and never ship.
    calibrated = [e for e in profiles.of_model(DEFAULT_MODEL, None) if "held_out" in e.evidence]
    newest = {entry.method: entry for entry in reversed(calibrated)}
    for entry in calibrated:
        if entry.shipped and entry not in newest.values():
            profiles.path(entry).unlink()
        elif not entry.shipped and entry in newest.values():
            shutil.copy(profiles.path(entry), SHIPPED)
    index = [dict(vars(replace(entry, active=method == "tuned"))) for method, entry in sorted(newest.items())]
    for fields in index:
        del fields["shipped"]
    (SHIPPED / "index.json").write_text(json.dumps(index, indent=2) + "\n")
