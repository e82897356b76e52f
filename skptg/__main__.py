"""``python -m skptg`` is the ``skptg`` command."""

from skptg.cli import main

if __name__ == "__main__":
    main(prog_name="skptg")
