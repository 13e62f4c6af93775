"""The Prefect flows, one per file. A flow only composes tasks."""

from darwin.orchestration import disable_telemetry

disable_telemetry()
