import sys

from darwin.orchestration.connection import connect
from darwin.settings import load_settings

# Prefect reads its settings when it is imported, so the flow is imported once connected.
with connect(load_settings()):
    from helpdesk.nightly import nightly

    print(f"Refunds promised: {nightly(sys.argv[1:])}")
