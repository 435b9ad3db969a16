"""`python -m stream_app` is `risktag`, for starting it with a known interpreter."""

from stream_app.cli import main

if __name__ == "__main__":
    main()
