"""The entry point of `darwin` and `python -m darwin`."""

import sys


def main() -> None:
    # The agent blocks on every hook, so `hook` is dispatched before the command-line framework is imported.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from darwin.integrations.hook_handler import handle_hook

        handle_hook(sys.argv[2:])
    else:
        from darwin import cli

        cli.main()


if __name__ == "__main__":
    main()
