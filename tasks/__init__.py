"""The Prefect tasks that the flows call. Each loads its context once and delegates to the library."""

from darwin.orchestration import disable_telemetry

disable_telemetry()
