"""The admission, notification and persistence policy of Darwin's flows."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import cast

from prefect import Flow, flow
from prefect.context import FlowRunContext
from prefect.states import Completed

from darwin.tasks.admission import admit_run, is_from_schedule
from darwin.tasks.notifications import notify_run_failure


def define_flow[**Parameters, Result](function: Callable[Parameters, Result]) -> Flow[Parameters, Result]:
    """Return `function` as a flow that notifies of failures, and whose scheduled runs pass `admit_run`."""

    @wraps(function)
    def run_if_admitted(*arguments: Parameters.args, **options: Parameters.kwargs) -> Result:
        # A deployed run is a new process, whose default level would keep Darwin's messages out of the Logs tab.
        logging.getLogger("darwin").setLevel(logging.INFO)
        context = FlowRunContext.get()
        if not (context and context.flow and context.flow_run and is_from_schedule(context.flow_run)):
            return function(*arguments, **options)
        with admit_run(context.flow.name, context.flow_run) as is_admitted:
            if is_admitted:
                return function(*arguments, **options)
        # Prefect takes a returned state as the run's own. A scheduled run has no caller to receive it.
        return cast(Result, Completed(name="Skipped", message="Another run started after this one was due."))

    # A result would hold transcript text, so none is persisted.
    return flow(persist_result=False, on_failure=[notify_run_failure], on_crashed=[notify_run_failure])(run_if_admitted)
