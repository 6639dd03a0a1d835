"""`python cli.py` in a checkout is the same program as `tp-rationale`."""

from tp_rationale.commands.main import main

if __name__ == "__main__":
    main()
