import gc

from crawler.tuning import collecting_seldom


def main() -> None:
    # Before the imports, which make most of a short command's objects.
    with collecting_seldom():
        from explorer.cli.main import run

        try:
            run()
        finally:
            # Else Python would search them all for garbage as it exits.
            gc.freeze()


if __name__ == "__main__":
    main()
