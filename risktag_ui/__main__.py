"""`python -m risktag_ui` is `risktag`, for starting it with a known interpreter."""

from risktag_ui.cli.app import main

if __name__ == "__main__":
    main()
