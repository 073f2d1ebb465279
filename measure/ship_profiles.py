"""Ship the default model's active profile in CASSRTL_HOME, and its newest of each other method.

python measure/ship_profiles.py

Those that ship already stay, since users' interrupted runs name them.
"""

import json
import shutil

from cass_agent.profiles import SHIPPED, Profiles
from cassrtl import places
from cassrtl.config import DEFAULT_MODEL

if __name__ == "__main__":
    profiles = Profiles(places.home())
    # A refit's profiles hold something of the user's specs, and never ship.
    calibrated = [e for e in profiles.of_model(DEFAULT_MODEL, None) if "held_out" in e.evidence]
    newest = {entry.method: entry for entry in sorted(calibrated, key=lambda e: (e.active, e.fitted))}
    index = []
    for entry in calibrated:
        if entry.shipped or entry in newest.values():
            index.append(dict(vars(entry)))
            if not index[-1].pop("shipped"):
                shutil.copy(profiles.path(entry), SHIPPED)
    (SHIPPED / "index.json").write_text(json.dumps(index, indent=2) + "\n")
