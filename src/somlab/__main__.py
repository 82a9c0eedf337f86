"""`python -m somlab`, for where pip's scripts are not on the path, as is common on Windows."""

from somlab.cli.main import main

if __name__ == "__main__":
    main()
