"""Measures whether a change works: checks, the model judge, runners, backtests, trials and the verdict."""

__all__ = [
    "backtest",
    "checklists",
    "checks",
    "experiments",
    "patterns",
    "runners",
    "runs",
    "scoring",
    "statistics",
    "trial",
    "verdict",
]
